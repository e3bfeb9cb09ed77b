#include "formats/arrow/output.hpp"

#include "formats/arrow/columns.hpp"

#include <arrow/c/bridge.h>
#include <arrow/io/compressed.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/key_value_metadata.h>

#include <cstring>
#include <unistd.h>

using namespace formats;

namespace
{

// Arrow's own file asks the system where it is, which a pipe cannot tell.
class Descriptor : public arrow::io::OutputStream
{
  public:
    explicit Descriptor(int open_descriptor) : descriptor(open_descriptor)
    {
    }

    arrow::Status Write(const void *data, int64_t size) override
    {
        std::string_view rest(static_cast<const char *>(data), static_cast<size_t>(size));
        while (!rest.empty() && !is_closed) {
            ssize_t count = write(descriptor, rest.data(), rest.size());
            if (count < 0 && errno != EINTR)
                return arrow::Status::IOError(std::strerror(errno));
            rest.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
        }
        position += size;
        return arrow::Status::OK();
    }

    [[nodiscard]] arrow::Result<int64_t> Tell() const override
    {
        return position;
    }

    // The descriptor is the caller's. What is written after this is dropped.
    arrow::Status Close() override
    {
        is_closed = true;
        return arrow::Status::OK();
    }

    [[nodiscard]] bool closed() const override
    {
        return is_closed;
    }

  private:
    int descriptor;
    int64_t position = 0;
    bool is_closed = false;
};

std::unique_ptr<arrow::util::Codec> make_codec(const char *name, int level)
{
    auto compression = require(arrow::util::Codec::GetCompressionType(name));
    return require(arrow::util::Codec::Create(compression, level_for(compression, level)));
}

class IpcWriter : public BatchWriter
{
  public:
    IpcWriter(const WriteRequest &request, const Schema &schema,
              const std::shared_ptr<arrow::io::OutputStream> &output, arrow::MemoryPool *memory)
    {
        arrow::ipc::IpcWriteOptions options;
        options.memory_pool = memory;
        options.use_threads = false;
        if (request.inner_codec)
            options.codec = make_codec(request.inner_codec, request.level);
        writer = require(request.is_stream ? arrow::ipc::MakeStreamWriter(output, schema, options)
                                           : arrow::ipc::MakeFileWriter(output, schema, options));
    }

    void write(const Batch &batch) override
    {
        require(writer->WriteRecordBatch(*batch));
    }

    void close() override
    {
        require(writer->Close());
    }

  private:
    std::shared_ptr<arrow::ipc::RecordBatchWriter> writer;
};

} // namespace

// Arrow's usual level of gzip is the highest, which is several times slower than gzip's own.
int formats::level_for(arrow::Compression::type compression, int given)
{
    constexpr int gzip_level = 6;
    if (given > 0)
        return given;
    return compression == arrow::Compression::GZIP ? gzip_level
                                                   : arrow::util::kUseDefaultCompressionLevel;
}

void formats::require(const arrow::Status &status)
{
    if (status.IsOutOfMemory())
        throw std::bad_alloc();
    if (!status.ok())
        throw std::runtime_error(status.message());
}

FileWriter::FileWriter(const WriteRequest &write_request, const ReadContext &read_context)
    : request(write_request), memory(read_context),
      file(std::make_shared<Descriptor>(request.descriptor)), output(file)
{
    if (!request.codec)
        return;
    codec = make_codec(request.codec, request.inner_codec ? 0 : request.level);
    output = require(arrow::io::CompressedOutputStream::Make(codec.get(), file, &memory));
}

// Arrow's writers finish their files as they are destroyed, and end the process if that fails.
// An unfinished file must not come to look whole, least of all in a pipe.
FileWriter::~FileWriter()
{
    (void)file->Close();
    rows = nullptr;
    (void)output->Abort();
}

void FileWriter::write_bytes(std::string_view bytes)
{
    require(output->Write(bytes));
}

Schema FileWriter::marked(const arrow::Schema &plain) const
{
    arrow::FieldVector fields = plain.fields();
    for (size_t column = 0; column < fields.size(); column++)
        if (const char *sql_type = request.sql_types[column])
            fields[column] =
                fields[column]->WithMetadata(arrow::key_value_metadata({sql_type_key}, {sql_type}));
    return arrow::schema(fields);
}

std::unique_ptr<BatchWriter> FileWriter::open_rows()
{
    if (request.format == FILE_PARQUET)
        return open_parquet_writer(request, schema, output, &memory);
    return std::make_unique<IpcWriter>(request, schema, output, &memory);
}

void FileWriter::write_rows(ArrowArrayStream *stream)
{
    auto reader = require(arrow::ImportRecordBatchReader(stream));
    if (!rows) {
        schema = marked(*reader->schema());
        rows = open_rows();
    }
    while (Batch batch = require(reader->Next()))
        rows->write(arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns()));
}

void FileWriter::finish()
{
    if (rows)
        rows->close();
    require(output->Close());
}
