#include "formats/arrow/output.hpp"

#include "formats/arrow/columns.hpp"

#include <arrow/c/bridge.h>
#include <arrow/io/compressed.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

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

// Arrow's usual level of gzip is the highest, which is several times slower than gzip's own.
int level_for(arrow::Compression::type compression, int given)
{
    constexpr int gzip_level = 6;
    if (given > 0)
        return given;
    return compression == arrow::Compression::GZIP ? gzip_level
                                                   : arrow::util::kUseDefaultCompressionLevel;
}

arrow::Result<std::unique_ptr<arrow::util::Codec>> make_codec(const char *name, int level)
{
    ARROW_ASSIGN_OR_RAISE(auto compression, arrow::util::Codec::GetCompressionType(name));
    return arrow::util::Codec::Create(compression, level_for(compression, level));
}

// A row group waits in memory, compressed, until it is whole or takes too much.
struct ParquetWriter : BatchWriter {
    arrow::Status write(const arrow::RecordBatch &batch) override
    {
        if (memory->bytes_allocated() > byte_limit)
            ARROW_RETURN_NOT_OK(writer->NewBufferedRowGroup());
        return writer->WriteRecordBatch(batch);
    }

    arrow::Status close() override
    {
        return writer->Close();
    }

    arrow::MemoryPool *memory = nullptr;
    int64_t byte_limit = 0;
    std::unique_ptr<parquet::arrow::FileWriter> writer;
};

struct IpcWriter : BatchWriter {
    arrow::Status write(const arrow::RecordBatch &batch) override
    {
        return writer->WriteRecordBatch(batch);
    }

    arrow::Status close() override
    {
        return writer->Close();
    }

    std::shared_ptr<arrow::ipc::RecordBatchWriter> writer;
};

arrow::Result<std::unique_ptr<BatchWriter>>
open_parquet_writer(const WriteRequest &request, const arrow::Schema &schema,
                    const std::shared_ptr<arrow::io::OutputStream> &output,
                    arrow::MemoryPool *memory, size_t memory_limit)
{
    // Parquet's first framing of LZ4 was never agreed on, and has given way to the raw one.
    std::string codec = request.inner_codec ? request.inner_codec : "snappy";
    ARROW_ASSIGN_OR_RAISE(auto compression, arrow::util::Codec::GetCompressionType(
                                                codec == "lz4" ? "lz4_raw" : codec));
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(memory)->compression(compression);
    properties.max_row_group_length(request.row_group_rows)->enable_store_decimal_as_integer();
    // A dictionary that has reached this size is seldom worth its time.
    properties.dictionary_pagesize_limit(1 << 18);
    if (request.inner_codec)
        properties.compression_level(level_for(compression, request.level));
    parquet::ArrowWriterProperties::Builder arrow_properties;
    arrow_properties.set_use_threads(false)->store_schema();

    auto rows = std::make_unique<ParquetWriter>();
    rows->memory = memory;
    rows->byte_limit = static_cast<int64_t>(memory_limit / 8);
    ARROW_ASSIGN_OR_RAISE(rows->writer, parquet::arrow::FileWriter::Open(schema, memory, output,
                                                                         properties.build(),
                                                                         arrow_properties.build()));
    return rows;
}

arrow::Result<std::unique_ptr<BatchWriter>>
open_ipc_writer(const WriteRequest &request, const Schema &schema,
                const std::shared_ptr<arrow::io::OutputStream> &output, arrow::MemoryPool *memory)
{
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = memory;
    options.use_threads = false;
    if (request.inner_codec) {
        ARROW_ASSIGN_OR_RAISE(options.codec, make_codec(request.inner_codec, request.level));
    }
    auto rows = std::make_unique<IpcWriter>();
    ARROW_ASSIGN_OR_RAISE(rows->writer, request.is_stream
                                            ? arrow::ipc::MakeStreamWriter(output, schema, options)
                                            : arrow::ipc::MakeFileWriter(output, schema, options));
    return rows;
}

void require(const arrow::Status &status)
{
    if (status.IsOutOfMemory())
        throw std::bad_alloc();
    if (!status.ok())
        throw std::runtime_error(status.message());
}

template <typename Value> Value require(arrow::Result<Value> result)
{
    require(result.status());
    return std::move(result).ValueUnsafe();
}

} // namespace

FileWriter::FileWriter(const WriteRequest &write_request, const ReadContext &read_context)
    : request(write_request), context(read_context), memory(context),
      file(std::make_shared<Descriptor>(request.descriptor)), output(file)
{
    if (!request.codec)
        return;
    codec = require(make_codec(request.codec, request.inner_codec ? 0 : request.level));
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
    return require(
        request.format == FILE_PARQUET
            ? open_parquet_writer(request, *schema, output, &memory, context.memory_limit)
            : open_ipc_writer(request, schema, output, &memory));
}

void FileWriter::write_rows(ArrowArrayStream *stream)
{
    auto reader = require(arrow::ImportRecordBatchReader(stream));
    if (!rows) {
        schema = marked(*reader->schema());
        rows = open_rows();
    }
    while (Batch batch = require(reader->Next()))
        require(
            rows->write(*arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns())));
}

void FileWriter::finish()
{
    if (rows)
        require(rows->close());
    require(output->Close());
}
