// A table's files, with the columns that their paths add.
#pragma once

#include "formats/arrow/dataset.hpp"

namespace formats
{

// A column that has one value for each file: a Hive partition's key, or the file's name.
struct PathColumn {
    std::shared_ptr<arrow::Field> field;
    std::vector<std::optional<Value>> values;

    // The value of one file, as that many rows.
    [[nodiscard]] Array repeat(size_t file, int64_t rows, arrow::MemoryPool *memory) const;
};

std::vector<PathColumn> find_path_columns(const FileSet &files);

} // namespace formats

struct FileSource {
    FileSource(const FileSet &files, const ReadContext &context);

    // Null for a column that is read from the files.
    [[nodiscard]] const formats::PathColumn *path_column(int column) const;
    // Those of the selected columns that are read from the files, each once.
    [[nodiscard]] formats::Schema stored_columns(const FileSelection &selection) const;
    [[nodiscard]] double estimate(const FileSelection &selection, const ReadContext &context) const;

    std::unique_ptr<Dataset> dataset;
    std::vector<formats::PathColumn> path_columns;
    formats::Schema schema;
};
