// The columns of a table whose files carry types of their own, as Parquet and Arrow files do.
#pragma once

#include "formats/arrow/dataset.hpp"

namespace formats
{

// The key, in a field's metadata, of a SQL type that the field's own type only stands in for.
constexpr const char *sql_type_key = "tqpc:type";
bool stands_for(const arrow::Field &field, std::string_view sql_type);

// What a dictionary or an extension type holds.
ArrowType value_type(const ArrowType &type);
// The one Arrow type for all the layouts and units of a SQL type.
ArrowType canonical_type(const ArrowType &given);

// How the columns of one file become the selected ones.
class ColumnMap
{
  public:
    // Fails if a column's type does not fit, or if it is absent and the file `may_lack` none.
    ColumnMap(Schema of_table, const arrow::Schema &of_file, std::string file_path, bool may_lack);

    // Converts the file's array for a selected column, without loss, or else fails.
    [[nodiscard]] Array conform(size_t column, Array array, arrow::MemoryPool *memory) const;

    std::vector<int> positions; // in the file, or -1 for a column that is all NULL
    std::vector<bool> needs_cast;

  private:
    Schema selected;
    std::string path;
};

// Whether values of one type can go into a column of the other as they are. Both are canonical.
bool stored_alike(const arrow::DataType &found, const arrow::DataType &wanted);
// A column that is absent becomes an array of the type null, which a scan takes for any type.
Batch make_batch(int64_t rows, arrow::ArrayVector columns);

struct TypedDataset : Dataset {
    // Sets the paths and the schema: the first file's, or with union_by_name that of all.
    void find_schema(const FileSet &files, const ReadContext &context,
                     const std::function<Schema(size_t file)> &schema_of);

    bool unites_columns = false;
};

} // namespace formats
