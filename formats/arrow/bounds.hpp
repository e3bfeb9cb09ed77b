// What a query lets a reader leave out.
#pragma once

#include "formats/module.h"

#include <arrow/type_fwd.h>

#include <optional>
#include <string>
#include <variant>

namespace formats
{

// A value as SQL holds it: a decimal unscaled, a time in microseconds. It is never NaN.
using Value = std::variant<Int128, double, std::string>;

// Rows are wanted only if a column is not NULL, and lies within these limits.
struct Bound {
    std::string column;
    std::optional<Value> least, greatest;

    // Whether a wanted value may lie from `low` to `high`. One that is absent is not known.
    [[nodiscard]] bool overlaps(const std::optional<Value> &low,
                                const std::optional<Value> &high) const;
};

Bound make_bound(const arrow::Field &field, const FileBound &given);

} // namespace formats
