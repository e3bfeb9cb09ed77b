// Rows wait until they make a row group for each thread. The threads then encode a column of a
// group each, while one of them writes the groups before. Arrow makes the schema, headers and
// footer.

#include "formats/arrow/output.hpp"
#include "formats/arrow/parquet_encoder.hpp"

#include <arrow/io/memory.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

namespace formats
{
namespace
{

using Stream = std::shared_ptr<arrow::io::OutputStream>;

struct Group {
    int64_t rows = 0;
    std::vector<Batch> batches;
    std::vector<EncodedChunk> chunks;
};

// The footer of a file without rows, which has the schema in Parquet's terms and in Arrow's.
std::shared_ptr<parquet::FileMetaData>
empty_footer(const arrow::Schema &schema, std::shared_ptr<parquet::WriterProperties> properties,
             arrow::MemoryPool *memory)
{
    auto writer = require(parquet::arrow::FileWriter::Open(
        schema, memory, std::make_shared<arrow::io::MockOutputStream>(), std::move(properties),
        parquet::ArrowWriterProperties::Builder().store_schema()->build()));
    require(writer->Close());
    return writer->metadata();
}

class ParquetWriter : public BatchWriter
{
  public:
    ParquetWriter(const WriteRequest &request, const Schema &schema, Stream output, Memory *pool)
        : file(std::move(output)), memory(pool), group_rows(request.row_group_rows)
    {
        // Parquet's first framing of LZ4 was never agreed on, and has given way to the raw one.
        std::string codec = request.inner_codec ? request.inner_codec : "snappy";
        compression =
            require(arrow::util::Codec::GetCompressionType(codec == "lz4" ? "lz4_raw" : codec));
        if (request.inner_codec)
            codec_options.compression_level = level_for(compression, request.level);
        parquet::WriterProperties::Builder builder;
        builder.memory_pool(memory)->compression(compression)->enable_store_decimal_as_integer();
        auto properties = builder.disable_write_page_index()->build();
        empty = empty_footer(*schema, properties, memory);
        footer = parquet::FileMetaDataBuilder::Make(empty->schema(), properties);
        require(file->Write(magic));
    }

    void write(const Batch &batch) override
    {
        for (int64_t row = 0; row < batch->num_rows();) {
            if (waiting.empty() || waiting.back().rows == group_rows)
                waiting.emplace_back();
            Group &group = waiting.back();
            Batch part = batch->Slice(row, group_rows - group.rows);
            group.batches.push_back(part);
            group.rows += part->num_rows();
            row += part->num_rows();
            waiting_bytes += require(arrow::util::ReferencedBufferSize(*part));
            if (group.rows == group_rows && has_enough_groups())
                encode_waiting();
        }
        if (waiting_bytes > byte_limit())
            encode_waiting();
    }

    void close() override
    {
        encode_waiting();
        write_encoded();
        parquet::WriteFileMetaData(*footer->Finish(empty->key_value_metadata()), file.get());
    }

  private:
    static constexpr std::string_view magic = "PAR1";
    static constexpr int64_t most_page_bytes = 1 << 18;

    [[nodiscard]] int64_t byte_limit() const
    {
        return static_cast<int64_t>(memory->context.memory_limit / 8);
    }

    // For all threads, or else for the memory that one more would take.
    [[nodiscard]] bool has_enough_groups() const
    {
        auto count = static_cast<int64_t>(waiting.size());
        return count >= memory->context.threads ||
               waiting_bytes + waiting_bytes / count > byte_limit();
    }

    void encode(Group &group, int column) const
    {
        auto codec = parquet::GetCodec(compression, codec_options);
        // A task has several buffers of a page's size.
        ChunkTask task = {{},
                          empty->schema()->Column(column),
                          codec.get(),
                          std::min(most_page_bytes, byte_limit() / 32),
                          memory};
        for (const Batch &batch : group.batches)
            task.parts.push_back(batch->column(column));
        group.chunks[static_cast<size_t>(column)] = encode_chunk(task);
    }

    void encode_waiting()
    {
        auto columns = static_cast<size_t>(empty->num_columns());
        for (Group &group : waiting)
            group.chunks.resize(columns);
        in_parallel(memory->context, 1 + waiting.size() * columns, [&](size_t task) {
            if (task == 0)
                write_encoded();
            else
                encode(waiting[(task - 1) / columns], static_cast<int>((task - 1) % columns));
        });
        for (Group &group : waiting)
            group.batches.clear();
        encoded = std::exchange(waiting, {});
        // Where memory is short, they make room for the next rows at once.
        if (std::exchange(waiting_bytes, 0) > byte_limit() / 2)
            write_encoded();
    }

    // Returns its size before compression.
    int64_t write_chunk(const EncodedChunk &chunk, parquet::ColumnChunkMetaDataBuilder *metadata)
    {
        auto writer =
            parquet::PageWriter::Open(file, compression, metadata, -1, -1, memory, false, nullptr,
                                      nullptr, false, nullptr, nullptr, codec_options);
        int64_t bytes = chunk.dictionary ? writer->WriteDictionaryPage(*chunk.dictionary) : 0;
        for (const parquet::DataPageV1 &page : chunk.pages)
            bytes += writer->WriteDataPage(page);
        metadata->SetStatistics(chunk.statistics);
        writer->Close(chunk.dictionary.has_value(), false);
        return bytes;
    }

    void write_encoded()
    {
        for (const Group &group : encoded) {
            parquet::RowGroupMetaDataBuilder *metadata = footer->AppendRowGroup();
            int64_t bytes = 0;
            for (const EncodedChunk &chunk : group.chunks)
                bytes += write_chunk(chunk, metadata->NextColumnChunk());
            metadata->set_num_rows(group.rows);
            metadata->Finish(bytes);
        }
        encoded.clear();
    }

    Stream file;
    Memory *memory;
    int64_t group_rows;
    arrow::Compression::type compression;
    arrow::util::CodecOptions codec_options;
    std::shared_ptr<parquet::FileMetaData> empty;
    std::unique_ptr<parquet::FileMetaDataBuilder> footer;

    std::vector<Group> waiting; // of which the last may not be whole
    std::vector<Group> encoded;
    int64_t waiting_bytes = 0;
};

} // namespace

std::unique_ptr<BatchWriter> open_parquet_writer(const WriteRequest &request, const Schema &schema,
                                                 Stream file, Memory *memory)
{
    return std::make_unique<ParquetWriter>(request, schema, std::move(file), memory);
}

} // namespace formats
