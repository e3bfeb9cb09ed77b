// The parts of the Parquet reader.
#pragma once

#include "formats/arrow/dataset.hpp"

#include <parquet/column_reader.h>
#include <parquet/metadata.h>

namespace formats
{

// Decodes one flat column of one row group. Its failures do not name the file.
struct ChunkReader {
    virtual ~ChunkReader() = default;
    virtual Array read(int64_t rows) = 0;
};

// `type` is what the column means. The arrays have it, or another layout of the same SQL type.
std::unique_ptr<ChunkReader> make_chunk_reader(const parquet::ColumnDescriptor &column,
                                               const ArrowType &type,
                                               std::unique_ptr<parquet::PageReader> pages,
                                               arrow::MemoryPool *memory);

// The pages of a chunk whose codec is Snappy.
std::unique_ptr<parquet::PageReader>
open_snappy_pages(const std::shared_ptr<arrow::io::RandomAccessFile> &file,
                  const parquet::ColumnChunkMetaData &chunk,
                  const parquet::ColumnDescriptor &column, parquet::ReaderProperties properties);

// The integer of a decimal, which is stored with its high byte first. Null if it is too wide.
std::optional<Int128> decimal_from_bytes(std::string_view bytes);

// False only if the statistics of a column chunk prove that none of its rows is wanted.
bool may_hold(const parquet::FileMetaData &file, int group, int leaf, const ArrowType &type,
              const Bound &bound);

} // namespace formats
