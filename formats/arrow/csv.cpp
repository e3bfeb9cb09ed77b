// CSV and TSV files with a header. Each file is a piece.
//
// Arrow splits the fields, but its guesses at types come from the first rows
// and round long numbers. So the files are read twice: once to prove a type for
// each column, and once to convert.

#include "formats/arrow/csv_types.hpp"
#include "formats/arrow/dataset.hpp"

#include <arrow/csv/parser.h>
#include <arrow/io/file.h>
#include <arrow/util/utf8.h>

#include <algorithm>

namespace formats
{
namespace
{

using arrow::csv::BlockParser;

constexpr size_t block_bytes = 1 << 20;
constexpr size_t row_byte_limit = 1 << 30;

// Splits a file into its header and blocks of rows.
class Splitter
{
  public:
    Splitter(std::string file_path, char delimiter)
        : path(std::move(file_path)), file(open_input(path, arrow::default_memory_pool()))
    {
        arrow::util::InitializeUTF8();
        options.delimiter = delimiter;
        options.newlines_in_values = true;
        read_more();
        if (unparsed.starts_with("\xEF\xBB\xBF"))
            consume(3);
        consume(unparsed.find_first_not_of("\r\n"));
        read_header();
    }

    // Null at the end of the file.
    std::unique_ptr<BlockParser> next_block(int64_t row_limit = batch_row_limit)
    {
        if (unparsed.size() < block_bytes && !at_end)
            read_more();
        while (!finished()) {
            std::unique_ptr<BlockParser> block = parse(row_limit);
            if (block->num_rows() > 0)
                return block;
        }
        return nullptr;
    }

    [[nodiscard]] bool finished() const
    {
        return at_end && unparsed.empty();
    }

    template <typename Visitor> void visit(const BlockParser &block, int column, Visitor visitor)
    {
        auto on_field = [&](const uint8_t *bytes, uint32_t size, bool quoted, auto...) {
            check(visitor(std::string_view(reinterpret_cast<const char *>(bytes), size), quoted),
                  path);
            return arrow::Status::OK();
        };
        check(block.VisitColumn(column, on_field), path);
    }

    std::string path;
    std::vector<std::string> names;

  private:
    // The last row is given a line break if it lacks one. Whatever is left
    // unparsed at the end can then only be an open quote.
    void read_more()
    {
        size_t kept = unparsed.size(), wanted = std::max(block_bytes, kept);
        if (kept >= row_byte_limit)
            fail_to_read(path, "the row on " + line_at(0) + " is longer than 1 GiB");
        unparsed.resize(kept + wanted);
        int64_t got = check(file->Read(static_cast<int64_t>(wanted), &unparsed[kept]), path);
        unparsed.resize(kept + static_cast<size_t>(got));
        at_end = unparsed.size() < kept + wanted;
        if (at_end && !unparsed.empty() && unparsed.back() != '\n')
            unparsed += '\n';
    }

    // Takes whole rows from the text that has been read, or reads more if it has none.
    std::unique_ptr<BlockParser> parse(int64_t row_limit)
    {
        options.invalid_row_handler = [this](const arrow::csv::InvalidRow &row) {
            return reject(row);
        };
        auto block = std::make_unique<BlockParser>(
            options, names.empty() ? -1 : static_cast<int32_t>(names.size()), -1,
            static_cast<int32_t>(row_limit));
        // A carriage return at the end may be half of a line break.
        std::string_view text(unparsed.data(), unparsed.size() - unparsed.ends_with('\r'));
        uint32_t used = 0;
        // Arrow takes an unfinished first row for an error, where more text may finish it.
        arrow::Status parsed = block->Parse(text, &used);
        if (!names.empty() || !parsed.IsInvalid())
            check(parsed, path);
        check_encoding(text.substr(0, used));

        if (used == 0 && at_end)
            fail_to_read(path, "a quote in the row on " + line_at(0) + " is never closed");
        consume(used);
        if (used == 0)
            read_more();
        return block;
    }

    void consume(size_t bytes)
    {
        lines_before += std::ranges::count(std::string_view(unparsed).substr(0, bytes), '\n');
        unparsed.erase(0, bytes);
    }

    [[nodiscard]] std::string line_at(size_t offset) const
    {
        auto breaks = std::ranges::count(std::string_view(unparsed).substr(0, offset), '\n');
        return "line " + std::to_string(lines_before + breaks + 1);
    }

    void check_encoding(std::string_view text) const
    {
        auto is_text = [](std::string_view part) {
            return arrow::util::ValidateUTF8(part) && part.find('\0') == std::string_view::npos;
        };
        if (is_text(text))
            return;
        size_t start = 0, end = text.find('\n');
        while (is_text(text.substr(start, end - start))) {
            start = end + 1;
            end = text.find('\n', start);
        }
        fail_to_read(path, line_at(start) + " is not UTF-8 text", "save the file as UTF-8");
    }

    // A line of spaces is no row at all.
    [[nodiscard]] arrow::csv::InvalidRowResult reject(const arrow::csv::InvalidRow &row) const
    {
        if (trim(row.text).empty())
            return arrow::csv::InvalidRowResult::Skip;
        auto fields = [](int32_t count) {
            return std::to_string(count) + (count == 1 ? " field" : " fields");
        };
        fail_to_read(path,
                     line_at(static_cast<size_t>(row.text.data() - unparsed.data())) + " has " +
                         fields(row.actual_columns) + ", but the header has " +
                         fields(row.expected_columns),
                     row.expected_columns == 1 ? "the first line must name the columns" : "");
    }

    void read_header()
    {
        std::unique_ptr<BlockParser> header = next_block(1);
        if (!header)
            fail_to_read(path, "the file is empty");
        for (int column = 0; column < header->num_cols(); column++)
            visit(*header, column, [this](std::string_view name, bool) {
                names.emplace_back(trim(name));
                return arrow::Status::OK();
            });
        // With one column, an empty line is a NULL.
        options.ignore_empty_lines = names.size() > 1;
        check_separator();
        if (names.size() > 1 &&
            std::all_of(names.begin() + 1, names.end(), std::mem_fn(&std::string::empty)))
            fail_to_read(path, "the first line does not name the columns",
                         "remove any title or empty rows above the header");
    }

    // A header that holds more of another separator than of ours was written with that one.
    void check_separator() const
    {
        static constexpr std::pair<char, const char *> separators[] = {
            {';', "semicolons"}, {'\t', "tabs"}, {'|', "vertical bars"}, {',', "commas"}};
        for (auto [separator, plural] : separators) {
            size_t count = 0;
            for (const std::string &name : names)
                count += static_cast<size_t>(std::ranges::count(name, separator));
            if (separator != options.delimiter && count >= names.size())
                fail_to_read(path, std::string("its fields are separated by ") + plural,
                             "fields are read between commas, or between tabs in a .tsv file");
        }
    }

    std::shared_ptr<arrow::io::InputStream> file;
    arrow::csv::ParseOptions options;
    std::string unparsed;
    int64_t lines_before = 0;
    bool at_end = false;
};

class CsvFile : public Piece
{
  public:
    CsvFile(const std::string &path, char delimiter, Schema selected)
        : splitter(path, delimiter), schema(std::move(selected)),
          positions(match_columns(*schema, splitter.names, path))
    {
    }

    Batch next() override
    {
        std::unique_ptr<BlockParser> block = splitter.next_block();
        if (!block)
            return nullptr;
        arrow::ArrayVector columns;
        for (int column = 0; column < schema->num_fields(); column++)
            columns.push_back(convert(*block, positions[column], schema->field(column)->type()));
        return arrow::RecordBatch::Make(schema, block->num_rows(), columns);
    }

    [[nodiscard]] bool finished() const override
    {
        return splitter.finished();
    }

  private:
    std::shared_ptr<arrow::Array> convert(const BlockParser &block, int position,
                                          const std::shared_ptr<arrow::DataType> &type)
    {
        auto builder = check(arrow::MakeBuilder(type), splitter.path);
        check(builder->Reserve(block.num_rows()), splitter.path);
        splitter.visit(block, position, [&, id = type->id()](std::string_view field, bool quoted) {
            return append_field(*builder, id, field, quoted);
        });
        return check(builder->Finish(), splitter.path);
    }

    Splitter splitter;
    Schema schema;
    std::vector<int> positions;
};

struct CsvScan : Scan {
    std::unique_ptr<Piece> next() override
    {
        return std::move(file);
    }

    std::unique_ptr<Piece> file;
};

struct CsvDataset : Dataset {
    [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest &request) const override
    {
        auto scan = std::make_unique<CsvScan>();
        scan->file = std::make_unique<CsvFile>(paths[request.file], delimiter, request.selected);
        return scan;
    }

    char delimiter = ',';
};

using Evidence = std::vector<TypeEvidence>;

// Taking a row of data for the header would lose that row. The first line is
// data if it fits the type of every column that is not text.
void check_has_header(const Splitter &splitter, const std::vector<int> &positions,
                      Evidence evidence)
{
    bool has_typed_value = false;
    for (size_t column = 0; column < evidence.size(); column++) {
        const std::string &name = splitter.names[positions[column]];
        if (name.empty() || evidence[column].type()->id() == arrow::Type::STRING)
            continue;
        evidence[column].observe(name);
        if (evidence[column].type()->id() == arrow::Type::STRING)
            return;
        has_typed_value = true;
    }
    if (has_typed_value)
        fail_to_read(splitter.path, "the first line looks like data, and not like a header",
                     "start the file with a line of column names that are not numbers or dates");
}

void gather_evidence(Splitter &splitter, const arrow::Schema &schema, const ReadContext &context,
                     Evidence &evidence)
{
    std::vector<int> positions = match_columns(schema, splitter.names, splitter.path);
    while (std::unique_ptr<BlockParser> block = splitter.next_block()) {
        check_cancelled(context);
        for (size_t column = 0; column < evidence.size(); column++)
            splitter.visit(*block, positions[column], [&](std::string_view field, bool) {
                evidence[column].observe(field);
                return arrow::Status::OK();
            });
    }
    check_has_header(splitter, positions, evidence);
}

Schema schema_from(const std::vector<std::string> &names, const Evidence &evidence)
{
    arrow::FieldVector fields(names.size());
    for (size_t column = 0; column < names.size(); column++)
        fields[column] = arrow::field(names[column], evidence[column].type());
    return arrow::schema(fields);
}

} // namespace

std::unique_ptr<Dataset> open_csv(const FileSet &files, const ReadContext &context)
{
    std::vector<std::string> paths(files.paths, files.paths + files.path_count);
    char delimiter = files.format == FILE_TSV ? '\t' : ',';
    bool all_text = files.options.given[OPTION_TYPES].count > 0;
    std::vector<std::string> names = distinct_names(Splitter(paths.front(), delimiter).names);
    Evidence evidence(names.size());
    Schema as_text = schema_from(names, evidence);
    if (!all_text) {
        for (const std::string &path : paths) {
            Splitter splitter(path, delimiter);
            gather_evidence(splitter, *as_text, context, evidence);
        }
    }
    auto dataset = std::make_unique<CsvDataset>();
    dataset->paths = std::move(paths);
    dataset->schema = schema_from(names, evidence);
    dataset->delimiter = delimiter;
    return dataset;
}

} // namespace formats
