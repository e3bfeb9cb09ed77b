// Writes one file. Text arrives as bytes, and the other formats as Arrow batches.
#pragma once

#include "formats/arrow/dataset.hpp"

#include <arrow/util/compression.h>

namespace formats
{

struct BatchWriter {
    virtual ~BatchWriter() = default;
    virtual arrow::Status write(const arrow::RecordBatch &batch) = 0;
    virtual arrow::Status close() = 0;
};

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

    ReadContext context;
    formats::Memory memory; // before all that holds its buffers
    std::unique_ptr<arrow::util::Codec> codec;
    std::shared_ptr<arrow::io::OutputStream> file, output;
    formats::Schema schema;
    std::unique_ptr<formats::BatchWriter> rows;
};
