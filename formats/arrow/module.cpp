// The module's entry points, and the stream that it hands out.
//
// Arrow's own thread pool belongs to the whole process, which may be using it
// through pyarrow, so it is left alone. The stream instead decodes as many
// pieces at once as it has threads, and only while its consumer waits for a
// batch. That bounds both the threads at work and the batches in memory.

#include "formats/arrow/dataset.hpp"

#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/util/string.h>

#include <cerrno>
#include <deque>
#include <future>
#include <unordered_map>
#include <unordered_set>

namespace formats
{

std::vector<std::string> distinct_names(const std::vector<std::string> &names)
{
    std::vector<std::string> distinct;
    std::unordered_set<std::string> taken;
    for (const std::string &given : names) {
        std::string stem = given.empty() ? "column" + std::to_string(distinct.size()) : given;
        std::string name = stem;
        for (int copy = 1; !taken.insert(arrow::internal::AsciiToLower(name)).second; copy++)
            name = stem + "_" + std::to_string(copy);
        distinct.push_back(name);
    }
    return distinct;
}

std::vector<int> match_columns(const arrow::Schema &wanted, const std::vector<std::string> &names,
                               const std::string &path)
{
    std::unordered_map<std::string, int> by_name;
    for (const std::string &name : distinct_names(names))
        by_name.emplace(arrow::internal::AsciiToLower(name), static_cast<int>(by_name.size()));

    std::vector<int> positions;
    for (const auto &field : wanted.fields()) {
        auto found = by_name.find(arrow::internal::AsciiToLower(field->name()));
        if (found == by_name.end())
            fail_to_read(path, "it has no column \"" + field->name() +
                                   "\", which the table's first file has");
        positions.push_back(found->second);
    }
    return positions;
}

namespace
{

class Stream
{
  public:
    Stream(const Dataset &dataset, const Schema &selected, const ReadContext &read_context)
        : path(dataset.paths.front()), schema(selected), context(read_context),
          scan(dataset.scan(selected))
    {
    }

    // Null at the end.
    Batch next()
    {
        for (;;) {
            while (!window.empty() && !window.front().ready && window.front().piece->finished())
                window.pop_front();
            if (!window.empty() && window.front().ready)
                return std::move(window.front().ready);
            check_cancelled(context);
            fill_window();
            if (window.empty())
                return nullptr;
            decode_window();
        }
    }

    std::string path;
    Schema schema;
    ReadContext context;

  private:
    struct Slot {
        std::unique_ptr<Piece> piece;
        Batch ready;
    };

    void fill_window()
    {
        while (window.size() < static_cast<size_t>(context.threads)) {
            std::unique_ptr<Piece> piece = scan->next();
            if (!piece)
                return;
            window.push_back({std::move(piece), nullptr});
        }
    }

    // A future from std::async waits in its destructor, so no thread outlives an exception.
    void decode_window()
    {
        std::vector<std::future<void>> work;
        for (Slot &slot : window)
            if (!slot.ready)
                work.push_back(std::async(work.empty() ? std::launch::deferred : std::launch::async,
                                          [&slot] { slot.ready = slot.piece->next(); }));
        for (std::future<void> &one : work)
            one.get();
    }

    std::unique_ptr<Scan> scan;
    std::deque<Slot> window;
};

template <typename Work> bool guard(Error *error, const char *path, Work work) noexcept
{
    try {
        work();
        return true;
    } catch (const Failure &failure) {
        error_set(error, failure.kind, Span{}, "%s", failure.what());
        error_hint(error, "%s", failure.hint.c_str());
    } catch (const std::bad_alloc &) {
        error_set(error, ERROR_MEMORY, Span{}, "out of memory while reading \"%s\"", path);
    } catch (const std::exception &exception) {
        error_set(error, ERROR_FILE, Span{}, "cannot read \"%s\": %s", path, exception.what());
    } catch (...) {
        error_set(error, ERROR_INTERNAL, Span{}, "cannot read \"%s\"", path);
    }
    return false;
}

Stream &unwrap(ArrowArrayStream *exported)
{
    return *static_cast<Stream *>(exported->private_data);
}

int stream_schema(ArrowArrayStream *exported, ArrowSchema *out)
{
    Stream &stream = unwrap(exported);
    auto work = [&] { check(arrow::ExportSchema(*stream.schema, out), stream.path); };
    return guard(stream.context.error, stream.path.c_str(), work) ? 0 : EIO;
}

int stream_next(ArrowArrayStream *exported, ArrowArray *out)
{
    Stream &stream = unwrap(exported);
    out->release = nullptr;
    auto work = [&] {
        if (Batch batch = stream.next())
            check(arrow::ExportRecordBatch(*batch, out), stream.path);
    };
    return guard(stream.context.error, stream.path.c_str(), work) ? 0 : EIO;
}

const char *stream_error(ArrowArrayStream *exported)
{
    return unwrap(exported).context.error->message;
}

void stream_release(ArrowArrayStream *exported)
{
    delete &unwrap(exported);
    exported->release = nullptr;
    arrow::default_memory_pool()->ReleaseUnused();
}

Dataset *open_dataset(const FileSet *files, const ReadContext *context, ArrowSchema *schema)
{
    std::unique_ptr<Dataset> dataset;
    auto work = [&] {
        std::vector<std::string> paths(files->paths, files->paths + files->path_count);
        char delimiter = files->format == FILE_TSV ? '\t' : ',';
        dataset = files->format == FILE_PARQUET
                      ? open_parquet(std::move(paths))
                      : open_csv(std::move(paths), delimiter,
                                 files->options.given[OPTION_TYPES].count > 0, *context);
        check(arrow::ExportSchema(*dataset->schema, schema), files->paths[0]);
    };
    return guard(context->error, files->paths[0], work) ? dataset.release() : nullptr;
}

bool read_dataset(const Dataset *dataset, const int *columns, int column_count,
                  const ReadContext *context, ArrowArrayStream *out)
{
    return guard(context->error, dataset->paths.front().c_str(), [&] {
        arrow::FieldVector fields(static_cast<size_t>(column_count));
        for (size_t index = 0; index < fields.size(); index++)
            fields[index] = dataset->schema->field(columns[index]);
        auto stream = std::make_unique<Stream>(*dataset, arrow::schema(fields), *context);
        *out = {stream_schema, stream_next, stream_error, stream_release, stream.release()};
    });
}

void close_dataset(Dataset *dataset)
{
    delete dataset;
}

} // namespace
} // namespace formats

const FormatsModule tqp_formats_module = {formats::open_dataset, formats::read_dataset,
                                          formats::close_dataset};
