// The query still applies its filters, so a row may stay that could have gone. What lies under a
// NULL is therefore compared like any other value.

#include "formats/arrow/sieve.hpp"

#include "formats/arrow/columns.hpp"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <parquet/exception.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace formats
{
namespace
{

// Sifting pays if no more than so many of a sample of the rows stay.
constexpr int64_t sampled_rows = 64, most_staying = 40;

template <typename Test> Picked pick(int64_t rows, arrow::MemoryPool *memory, Test stays)
{
    int64_t staying = 0;
    for (int64_t draw = 0; draw < sampled_rows; draw++)
        staying += stays(draw * rows / sampled_rows);
    if (staying > most_staying)
        return nullptr;

    PARQUET_ASSIGN_OR_THROW(std::shared_ptr<arrow::Buffer> buffer,
                            arrow::AllocateBuffer(rows * int64_t{sizeof(int32_t)}, memory));
    auto *positions = buffer->mutable_data_as<int32_t>();
    int64_t count = 0;
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; row++) {
        positions[count] = static_cast<int32_t>(row);
        count += stays(row);
    }
    return std::make_shared<arrow::Int32Array>(count, buffer);
}

// Limits that no value of the type meets come out as one value, which is harmless.
template <typename Integer>
Picked sift_integers(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory)
{
    using Unsigned = std::make_unsigned_t<Integer>;
    Int128 lowest = std::numeric_limits<Integer>::min(),
           highest = std::numeric_limits<Integer>::max();
    Int128 least = std::clamp(std::get<Int128>(bound.least.value_or(lowest)), lowest, highest);
    Int128 greatest =
        std::clamp(std::get<Int128>(bound.greatest.value_or(highest)), least, highest);
    auto base = static_cast<Unsigned>(least), span = static_cast<Unsigned>(greatest - least);
    const auto *values = array.data()->GetValues<Unsigned>(1);
    return pick(array.length(), memory, [=](int64_t row) { return values[row] - base <= span; });
}

// NaN fails both comparisons, and so stays.
template <typename Float>
Picked sift_floats(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory)
{
    double least = std::get<double>(bound.least.value_or(-HUGE_VAL));
    double greatest = std::get<double>(bound.greatest.value_or(HUGE_VAL));
    const auto *values = array.data()->GetValues<Float>(1);
    return pick(array.length(), memory,
                [=](int64_t row) { return (values[row] < least) + (values[row] > greatest) == 0; });
}

bool allows(const Bound &bound, std::string_view text)
{
    return (!bound.least || std::get<std::string>(*bound.least) <= text) &&
           (!bound.greatest || text <= std::get<std::string>(*bound.greatest));
}

Picked sift_texts(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory)
{
    arrow::LargeBinaryArray texts(array.data());
    return pick(array.length(), memory,
                [&](int64_t row) { return allows(bound, texts.GetView(row)); });
}

Picked sift_indices(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory)
{
    arrow::LargeBinaryArray entries(array.data()->dictionary);
    if (entries.length() > array.length())
        return nullptr;
    std::vector<uint8_t> allowed(entries.length());
    for (int64_t entry = 0; entry < entries.length(); entry++)
        allowed[entry] = allows(bound, entries.GetView(entry));
    const auto *indices = array.data()->GetValues<int32_t>(1);
    return pick(array.length(), memory,
                [indices, stays = allowed.data()](int64_t row) { return stays[indices[row]]; });
}

} // namespace

bool can_sift(const ArrowType &type)
{
    using enum arrow::Type::type;
    ArrowType canonical = canonical_type(type);
    switch (canonical->id()) {
    case TIMESTAMP:
        return static_cast<const arrow::TimestampType &>(*value_type(type)).unit() ==
               arrow::TimeUnit::MICRO;
    case DECIMAL128:
        return static_cast<const arrow::DecimalType &>(*canonical).precision() <=
               arrow::Decimal64Type::kMaxPrecision;
    case DATE32:
    case FLOAT:
    case DOUBLE:
    case STRING:
    case BINARY: return true;
    default: return arrow::is_signed_integer(canonical->id());
    }
}

Picked sift(const arrow::Array &array, const Bound &bound, arrow::MemoryPool *memory)
{
    using enum arrow::Type::type;
    if (array.length() == 0)
        return nullptr;
    switch (array.type_id()) {
    case FLOAT: return sift_floats<float>(array, bound, memory);
    case DOUBLE: return sift_floats<double>(array, bound, memory);
    case LARGE_STRING:
    case LARGE_BINARY: return sift_texts(array, bound, memory);
    case DICTIONARY: return sift_indices(array, bound, memory);
    default:
        return array.type()->byte_width() == sizeof(int32_t)
                   ? sift_integers<int32_t>(array, bound, memory)
                   : sift_integers<int64_t>(array, bound, memory);
    }
}

Array take(const Array &array, const Picked &picked, arrow::MemoryPool *memory)
{
    arrow::compute::ExecContext context(memory);
    PARQUET_ASSIGN_OR_THROW(
        Array taken, arrow::compute::Take(*array, *picked,
                                          arrow::compute::TakeOptions::NoBoundsCheck(), &context));
    return taken;
}

} // namespace formats
