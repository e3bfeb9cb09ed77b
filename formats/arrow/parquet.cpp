// Parquet files. Each row group is a piece.

#include "formats/arrow/dataset.hpp"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>

#include <algorithm>

namespace formats
{
namespace
{

using FileReader = parquet::arrow::FileReader;

// Plain text takes four bytes a value for its lengths alone. A column that takes
// less than two is therefore mostly codes, and its dictionaries are small.
bool has_small_dictionary(const parquet::FileMetaData &metadata, int leaf)
{
    // Arrow cannot decode these into a dictionary.
    auto is_delta = [](parquet::Encoding::type encoding) {
        return encoding == parquet::Encoding::DELTA_BYTE_ARRAY ||
               encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY;
    };
    if (!metadata.schema()->Column(leaf)->logical_type()->is_string())
        return false;
    double bytes = 0;
    for (int group = 0; group < metadata.num_row_groups(); group++) {
        auto chunk = metadata.RowGroup(group)->ColumnChunk(leaf);
        if (std::ranges::any_of(chunk->encodings(), is_delta))
            return false;
        bytes += static_cast<double>(chunk->total_uncompressed_size());
    }
    return bytes / 2 < static_cast<double>(metadata.num_rows());
}

// A whole row group where that is within the limits, since pieces that end
// after one batch keep every thread busy.
int64_t batch_rows(const parquet::FileMetaData &metadata)
{
    int64_t rows = 8 * batch_row_limit;
    for (int index = 0; index < metadata.num_row_groups(); index++) {
        auto group = metadata.RowGroup(index);
        if (group->total_byte_size() > batch_byte_limit)
            rows =
                std::min(rows, group->num_rows() / (group->total_byte_size() / batch_byte_limit));
    }
    return std::max<int64_t>(rows, 1);
}

std::shared_ptr<FileReader> open_file(const std::string &path)
{
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(1 << 18);
    properties.set_page_checksum_verification(true);
    parquet::arrow::FileReaderBuilder builder;
    arrow::Status opened =
        builder.Open(check(arrow::io::ReadableFile::Open(path), path), properties);
    if (!opened.ok() && !opened.IsOutOfMemory())
        fail_to_read(path, "it is not a Parquet file, or it is damaged or cut short",
                     opened.message().substr(0, opened.message().find('\n')));
    check(opened, path);

    const auto metadata = builder.raw_reader()->metadata();
    parquet::ArrowReaderProperties decoding(/*use_threads=*/false);
    decoding.set_pre_buffer(false);
    decoding.set_batch_size(batch_rows(*metadata));
    decoding.set_smallest_decimal_enabled(true);
    decoding.set_arrow_extensions_enabled(false);
    decoding.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    for (int leaf = 0; leaf < metadata->num_columns(); leaf++)
        decoding.set_read_dictionary(
            leaf, metadata->schema()->Column(leaf)->logical_type()->is_string() &&
                      has_small_dictionary(*metadata, leaf));
    return check(builder.properties(decoding)->Build(), path);
}

// Parquet's lower layers throw, and their messages do not name the file.
template <typename Work> auto naming_file(const std::string &path, Work work)
{
    try {
        return work();
    } catch (const parquet::ParquetException &exception) {
        fail_to_read(path, exception.what());
    }
}

Schema file_schema(FileReader &reader, const std::string &path)
{
    Schema schema;
    check(reader.GetSchema(&schema), path);
    return schema;
}

const arrow::DataType &without_dictionary(const std::shared_ptr<arrow::DataType> &type)
{
    if (type->id() != arrow::Type::DICTIONARY)
        return *type;
    return *static_cast<const arrow::DictionaryType &>(*type).value_type();
}

// Whether a cast between the types either keeps a value exactly or fails.
bool same_family(const arrow::DataType &left, const arrow::DataType &right)
{
    auto is_text = [](const arrow::DataType &type) {
        return arrow::is_string(type.id()) || type.id() == arrow::Type::STRING_VIEW;
    };
    auto is_blob = [](const arrow::DataType &type) {
        return arrow::is_binary(type.id()) || type.id() == arrow::Type::BINARY_VIEW;
    };
    return left.Equals(right) || (is_text(left) && is_text(right)) ||
           (is_blob(left) && is_blob(right)) ||
           (arrow::is_integer(left.id()) && arrow::is_integer(right.id())) ||
           (arrow::is_decimal(left.id()) && arrow::is_decimal(right.id()));
}

// One file, with the table's columns found in it.
struct File {
    File(const std::string &file_path, const arrow::Schema &selected)
        : path(file_path), reader(open_file(path))
    {
        Schema schema = file_schema(*reader, path);
        for (int position : match_columns(selected, schema->field_names(), path)) {
            const arrow::Field &wanted = *selected.field(static_cast<int>(places.size()));
            const arrow::DataType &found = without_dictionary(schema->field(position)->type());
            const arrow::DataType &expected = without_dictionary(wanted.type());
            if (found.id() != arrow::Type::NA && !same_family(found, expected))
                fail_to_read(path, "column \"" + wanted.name() + "\" is " + found.ToString() +
                                       " here, but " + expected.ToString() +
                                       " in the table's first file");
            int leaf = reader->manifest().schema_fields[position].column_index;
            places.push_back(static_cast<int>(std::ranges::find(leaves, leaf) - leaves.begin()));
            if (places.back() == std::ssize(leaves))
                leaves.push_back(leaf);
        }
    }

    std::string path;
    std::shared_ptr<FileReader> reader;
    std::vector<int> leaves; // each is read once, however often it is selected
    std::vector<int> places; // of the selected columns, among the leaves
};

class RowGroup : public Piece
{
  public:
    RowGroup(std::shared_ptr<const File> of_file, int group_index, Schema selected)
        : file(std::move(of_file)), index(group_index), schema(std::move(selected)),
          rows_left(file->reader->parquet_reader()->metadata()->RowGroup(index)->num_rows())
    {
    }

    Batch next() override
    {
        return finished() ? nullptr : naming_file(file->path, [this] { return decode(); });
    }

    [[nodiscard]] bool finished() const override
    {
        return rows_left == 0;
    }

  private:
    Batch decode()
    {
        if (!batches)
            batches = check(file->reader->GetRecordBatchReader({index}, file->leaves), file->path);
        Batch batch = check(batches->Next(), file->path);
        if (!batch || batch->num_rows() > rows_left)
            fail_to_read(file->path, "a row group does not have the rows that the footer states");
        check(batch->Validate(), file->path);
        rows_left -= batch->num_rows();

        arrow::ArrayVector columns(file->places.size());
        for (int column = 0; column < schema->num_fields(); column++)
            columns[column] =
                conform(batch->column(file->places[column]), schema->field(column)->type());
        return arrow::RecordBatch::Make(schema, batch->num_rows(), columns);
    }

    // A later file may store a column in another layout than the first did.
    [[nodiscard]] std::shared_ptr<arrow::Array>
    conform(const std::shared_ptr<arrow::Array> &column,
            const std::shared_ptr<arrow::DataType> &type) const
    {
        if (column->type()->Equals(*type))
            return column;
        auto plain = check(arrow::compute::Cast(*column, &without_dictionary(type)), file->path);
        return check(arrow::compute::Cast(*plain, type), file->path);
    }

    std::shared_ptr<const File> file;
    int index;
    Schema schema;
    int64_t rows_left;
    std::unique_ptr<arrow::RecordBatchReader> batches;
};

class ParquetScan : public Scan
{
  public:
    ParquetScan(const Dataset &of_dataset, Schema selected)
        : dataset(of_dataset), schema(std::move(selected))
    {
    }

    std::unique_ptr<Piece> next() override
    {
        while (!file || next_group == file->reader->num_row_groups()) {
            if (next_file == dataset.paths.size())
                return nullptr;
            const std::string &path = dataset.paths[next_file++];
            file = naming_file(path, [&] { return std::make_shared<File>(path, *schema); });
            next_group = 0;
        }
        return std::make_unique<RowGroup>(file, next_group++, schema);
    }

  private:
    const Dataset &dataset;
    Schema schema;
    std::shared_ptr<const File> file;
    size_t next_file = 0;
    int next_group = 0;
};

struct ParquetDataset : Dataset {
    [[nodiscard]] std::unique_ptr<Scan> scan(Schema selected) const override
    {
        return std::make_unique<ParquetScan>(*this, std::move(selected));
    }
};

} // namespace

std::unique_ptr<Dataset> open_parquet(std::vector<std::string> paths)
{
    Schema stored = file_schema(*open_file(paths.front()), paths.front());
    arrow::FieldVector fields;
    for (const std::string &name : distinct_names(stored->field_names()))
        fields.push_back(
            arrow::field(name, stored->field(static_cast<int>(fields.size()))->type()));

    auto dataset = std::make_unique<ParquetDataset>();
    dataset->paths = std::move(paths);
    dataset->schema = arrow::schema(fields);
    return dataset;
}

} // namespace formats
