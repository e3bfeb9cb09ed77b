// Drops the rows of a batch that lie outside a bound, so that other columns need not decode them.
#pragma once

#include "formats/arrow/dataset.hpp"

#include <arrow/array/array_primitive.h>

namespace formats
{

// Positions that ascend. Null stands for all of them.
using Picked = std::shared_ptr<arrow::Int32Array>;

// Whether the values of the type are stored as SQL holds them, so that `sift` can compare them.
bool can_sift(const ArrowType &type);
// The positions in the array that the bound allows, or all if too few would go for it to pay.
Picked sift(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory);
Array take(const Array &array, const Picked &picked, arrow::MemoryPool *memory);

} // namespace formats
