// Encodes a column of a row group. Arrow's own encoders take several times as long as the
// compression that follows, most of it on levels and on dictionaries that are then given up.
#pragma once

#include "formats/arrow/dataset.hpp"

#include <parquet/column_page.h>
#include <parquet/schema.h>

#include <optional>

namespace formats
{

struct EncodedChunk {
    std::optional<parquet::DictionaryPage> dictionary; // not compressed yet
    std::vector<parquet::DataPageV1> pages;
    parquet::EncodedStatistics statistics;
};

struct ChunkTask {
    // Every field is optional. Of lists only a whole row is ever NULL, and it then has no items.
    arrow::ArrayVector parts;
    const parquet::ColumnDescriptor *column;
    arrow::util::Codec *codec; // or null
    int64_t page_bytes;
    Memory *memory;
};

EncodedChunk encode_chunk(const ChunkTask &task);

} // namespace formats
