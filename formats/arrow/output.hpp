// Writes one file. Text arrives as bytes, and the other formats as Arrow batches.
#pragma once

#include "formats/arrow/dataset.hpp"

#include <arrow/util/compression.h>

namespace formats
{

struct BatchWriter {
    virtual ~BatchWriter() = default;
    virtual void write(const Batch &batch) = 0;
    virtual void close() = 0;
};

std::unique_ptr<BatchWriter> open_parquet_writer(const WriteRequest &request, const Schema &schema,
                                                 std::shared_ptr<arrow::io::OutputStream> file,
                                                 Memory *memory);

// `given` is 0 for the usual one.
int level_for(arrow::Compression::type compression, int given);

// These throw what has gone wrong with writing.
void require(const arrow::Status &status);

template <typename Value> Value require(arrow::Result<Value> result)
{
    require(result.status());
    return std::move(result).ValueUnsafe();
}

} // namespace formats

struct FileWriter {
    FileWriter(const WriteRequest &write_request, const ReadContext &read_context);
    ~FileWriter();

    void write_bytes(std::string_view bytes);
    void write_rows(ArrowArrayStream *stream);
    void finish();

    WriteRequest request;

  private:
    [[nodiscard]] formats::Schema marked(const arrow::Schema &plain) const;
    [[nodiscard]] std::unique_ptr<formats::BatchWriter> open_rows();

    formats::Memory memory; // before all that holds its buffers
    std::unique_ptr<arrow::util::Codec> codec;
    std::shared_ptr<arrow::io::OutputStream> file, output;
    formats::Schema schema;
    std::unique_ptr<formats::BatchWriter> rows;
};
