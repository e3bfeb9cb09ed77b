// Decompresses Snappy, the usual codec of Parquet and so the largest cost of most queries on it.
// Arrow's takes about twice as long on pages of integers and of short texts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace formats
{

// Takes the decompressed length from the front of `input`. Null if that is malformed.
std::optional<size_t> take_snappy_length(std::span<const uint8_t> &input);

// Returns whether the rest of the input is well formed, and fills `output` exactly.
// `holds_numbers` only chooses the faster of two ways.
bool decompress_snappy(std::span<const uint8_t> input, std::span<uint8_t> output,
                       bool holds_numbers);

} // namespace formats
