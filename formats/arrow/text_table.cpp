// A guess at a type from the first rows fails on the millionth, and a query is
// compiled before it sees any. So text is read twice: a survey proves the type
// of every column, and a scan converts those that the query uses. Neither holds
// more than a chunk for each thread.

#include "formats/arrow/text_table.hpp"

#include "formats/arrow/text_convert.hpp"
#include "formats/arrow/text_survey.hpp"

#include <arrow/array/util.h>

namespace formats
{
namespace
{

// Rows of JSON may leave out most keys, so that a chunk can have many more values than bytes.
constexpr size_t batch_value_limit = 1 << 21;

// A column of the table, in one file.
struct Source {
    size_t position;
    Reading reading;
};

struct Column {
    std::string name;
    std::optional<Type> declared;
    Shape shape;
    std::vector<std::optional<Source>> sources; // for each file

    [[nodiscard]] Type type() const
    {
        return declared.value_or(shape.type());
    }

    // What a nested column holds is never read, since the engine refuses it by this type.
    [[nodiscard]] std::shared_ptr<arrow::DataType> arrow_type() const
    {
        if (shape.family == Family::list)
            return arrow::list(arrow::null());
        return shape.family == Family::object ? arrow::struct_(arrow::FieldVector())
                                              : arrow_type_of(type());
    }
};

// What a scan takes from one file. A column that the file lacks has no source.
struct Selection {
    struct Item {
        const Column *column;
        const Source *source;
    };

    const TextFile &file;
    Schema schema;
    std::vector<Item> items;
    arrow::MemoryPool *memory;
};

class ChunkPiece : public Piece
{
  public:
    ChunkPiece(std::shared_ptr<const Selection> file_selection, Chunk text_chunk)
        : selection(std::move(file_selection)), chunk(std::move(text_chunk))
    {
    }

    Batch next() override
    {
        Batch batch = selection->file.locate(chunk.view(), chunk.offset, [&] { return convert(); });
        if (is_finished)
            release();
        return batch;
    }

    [[nodiscard]] bool finished() const override
    {
        return is_finished;
    }

  private:
    Batch convert()
    {
        if (is_finished)
            return nullptr;
        if (!rows)
            rows = selection->file.split(chunk, selection->memory);
        std::vector<std::optional<ColumnBuilder>> builders(selection->items.size());
        for (size_t index = 0; index < builders.size(); index++)
            if (auto [column, source] = selection->items[index]; source)
                builders[index].emplace(column->type(), source->reading, selection->file.options,
                                        selection->memory);

        size_t count = 0, row_limit = batch_value_limit / (builders.size() + 1);
        while (count <= row_limit && !is_finished) {
            size_t bytes_left = rows->rest.size(), added = rows->next_block();
            is_finished = added == 0;
            if (is_finished)
                break;
            double growth = std::min(1.05 * static_cast<double>(bytes_left) /
                                         static_cast<double>(bytes_left - rows->rest.size()),
                                     static_cast<double>(row_limit / added + 2));
            for (size_t index = 0; index < builders.size(); index++)
                if (std::optional<ColumnBuilder> &builder = builders[index])
                    append(*builder, selection->items[index], count == 0 ? growth : 1);
            count += added;
        }
        return count > 0 ? finish(builders, static_cast<int64_t>(count)) : nullptr;
    }

    void append(ColumnBuilder &builder, Selection::Item item, double growth)
    {
        Fields fields = rows->fields(item.source->position);
        if (std::optional<size_t> row = builder.append(fields))
            throw Flaw{rows->start_of(*row),
                       "has " + quoted(fields[*row].text()) + " in column " +
                           quoted(item.column->name) + ", which is not a value of the type " +
                           type_name(item.column->type()).text,
                       item.column->declared ? "" : "the file changed while it was being read"};
        builder.expect_growth(growth);
    }

    Batch finish(std::vector<std::optional<ColumnBuilder>> &builders, int64_t count) const
    {
        arrow::ArrayVector arrays;
        for (std::optional<ColumnBuilder> &builder : builders) {
            const auto &type = selection->schema->field(static_cast<int>(arrays.size()))->type();
            arrays.push_back(builder ? builder->finish()
                                     : check(arrow::MakeArrayOfNull(type, count, selection->memory),
                                             selection->file.path));
        }
        return arrow::RecordBatch::Make(selection->schema, count, std::move(arrays));
    }

    void release()
    {
        rows.reset();
        chunk = {};
    }

    std::shared_ptr<const Selection> selection;
    Chunk chunk;
    std::unique_ptr<Rows> rows;
    bool is_finished = false;
};

class TextScan : public Scan
{
  public:
    TextScan(Selection file_selection, size_t byte_limit)
        : selection(std::make_shared<Selection>(std::move(file_selection))),
          reader(selection->file, byte_limit, selection->memory)
    {
        known_rows = static_cast<int64_t>(selection->file.row_count);
    }

    std::unique_ptr<Piece> next() override
    {
        std::optional<Chunk> chunk = reader.next();
        return chunk ? std::make_unique<ChunkPiece>(selection, std::move(*chunk)) : nullptr;
    }

  private:
    std::shared_ptr<const Selection> selection;
    ChunkReader reader;
};

class TextDataset : public Dataset
{
  public:
    TextDataset(const FileSet &set, const ReadContext &context, OpenTextFile open_file)
        : options(set), files(set.path_count)
    {
        paths.assign(set.paths, set.paths + set.path_count);
        Memory memory(context);
        in_parallel(context, files.size(), [&](size_t file) {
            check_cancelled(context);
            files[file] = open_file(paths[file], options, &memory);
        });
        add_columns(survey(files, context));
        check_columns();

        arrow::FieldVector fields(columns.size());
        for (size_t index = 0; index < fields.size(); index++)
            fields[index] = arrow::field(columns[index].name, columns[index].arrow_type());
        schema = arrow::schema(fields);
    }

    // A doubt matters only to a query that reads the column's values.
    [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest &request) const override
    {
        size_t file = request.file;
        Selection selection{*files[file], request.selected, {}, request.memory};
        for (const auto &field : request.selected->fields()) {
            const Column &column = columns[positions.at(field->name())];
            const Source *source = column.sources[file] ? &*column.sources[file] : nullptr;
            if (source && source->reading.doubt && column.type().kind != TYPE_TEXT)
                fail_to_read(paths[file],
                             "column " + quoted(column.name) + " " + source->reading.doubt->cause,
                             source->reading.doubt->hint);
            selection.items.push_back({&column, source});
        }
        return std::make_unique<TextScan>(std::move(selection), request.batch_bytes);
    }

    // The size of a compressed file says little.
    [[nodiscard]] double estimate(const arrow::Schema &selected,
                                  arrow::MemoryPool * /*memory*/) const override
    {
        double bytes = 0;
        for (const auto &file : files)
            bytes += static_cast<double>(file->byte_count);
        return bytes * selected.num_fields() / schema->num_fields();
    }

  private:
    static void add_conventions(Conventions &conventions, const std::vector<Evidence> &evidence)
    {
        for (const Evidence &one : evidence)
            one.add_conventions(conventions);
    }

    void add_columns(const std::vector<std::vector<Evidence>> &evidence)
    {
        Conventions far;
        for (const std::vector<Evidence> &of_file : evidence)
            add_conventions(far, of_file);
        for (size_t file = 0; file < files.size(); file++) {
            Conventions near;
            add_conventions(near, evidence[file]);
            std::vector<std::string> names = distinct_names(files[file]->names);
            size_t named = names.size() - files[file]->unnamed_count;
            while (names.size() > named &&
                   evidence[file][names.size() - 1].family() == Family::empty)
                names.pop_back();
            for (size_t position = 0; position < names.size(); position++)
                add_source(file, names[position],
                           {position, evidence[file][position].settle(near, far)});
        }
    }

    void add_source(size_t file, const std::string &name, Source source)
    {
        if (!positions.contains(name)) {
            if (file > 0 && !options.union_by_name)
                return;
            positions.emplace(name, columns.size());
            columns.push_back({name, options.declared_type(name, source.position), {}, {}});
            columns.back().sources.resize(files.size());
        }
        Column &column = columns[positions.at(name)];
        column.shape.merge(source.reading.shape);
        column.sources[file] = std::move(source);
    }

    void check_columns() const
    {
        if (columns.empty())
            fail_to_read(paths.front(), "it has no columns");
        if (options.types_in_order.size() > columns.size())
            fail_to_read(paths.front(), "it has fewer columns than the option types lists");
        for (const auto &[name, type] : options.types_by_name)
            check_has_column(name);
        for (const std::string &name : options.never_null)
            check_has_column(name);
        for (const Column &column : columns)
            for (size_t file = 0; file < files.size() && !options.union_by_name; file++)
                if (!column.sources[file])
                    fail_to_read(paths[file],
                                 "it has no column " + quoted(column.name) +
                                     ", which the table's first file has",
                                 "with union_by_name = true, it is NULL there");
    }

    void check_has_column(const std::string &name) const
    {
        if (!positions.contains(name))
            fail_to_read(paths.front(), "it has no column " + quoted(name));
    }

    TextOptions options;
    TextFiles files;
    std::vector<Column> columns;
    std::map<std::string, size_t, NameOrder> positions;
};

} // namespace

std::unique_ptr<Dataset> open_text(const FileSet &files, const ReadContext &context,
                                   OpenTextFile open_file)
{
    return std::make_unique<TextDataset>(files, context, open_file);
}

} // namespace formats
