// Decides from a column chunk's statistics whether it can be skipped. A wrong skip
// loses rows without a sign, so statistics are used only where they are known to be sound:
//
// - Before files declared an order for each column, writers compared everything as signed
//   numbers and signed bytes. That is wrong for unsigned integers, text and decimals in bytes.
// - Arrow's own writer compared such decimals wrongly until version 4.
// - NaN, which SQL puts above all numbers, is left out of the statistics, or else spoils them.
// - A text may be cut short, which Bound::overlaps allows for.

#include "formats/arrow/parquet.hpp"

#include <parquet/statistics.h>

#include <cmath>
#include <cstring>

namespace formats
{
namespace
{

template <typename Stored, typename Held> std::optional<Value> number_from(const std::string &bytes)
{
    Stored number{};
    if (bytes.size() != sizeof number)
        return std::nullopt;
    std::memcpy(&number, bytes.data(), sizeof number);
    return static_cast<Held>(number);
}

// As the file stores it, or null if it cannot be compared.
std::optional<Value> stored_value(const std::string &bytes, const parquet::ColumnDescriptor &column,
                                  arrow::Type::type meaning)
{
    bool is_unsigned = arrow::is_unsigned_integer(meaning);
    switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return number_from<uint8_t, Int128>(bytes);
    case parquet::Type::INT32:
        return is_unsigned ? number_from<uint32_t, Int128>(bytes)
                           : number_from<int32_t, Int128>(bytes);
    case parquet::Type::INT64:
        return is_unsigned ? number_from<uint64_t, Int128>(bytes)
                           : number_from<int64_t, Int128>(bytes);
    case parquet::Type::FLOAT: return number_from<float, double>(bytes);
    case parquet::Type::DOUBLE: return number_from<double, double>(bytes);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        if (arrow::is_decimal(meaning) && std::ssize(bytes) == column.type_length())
            return decimal_from_bytes(bytes);
        [[fallthrough]];
    case parquet::Type::BYTE_ARRAY:
        return arrow::is_base_binary_like(meaning) ? std::optional<Value>(bytes) : std::nullopt;
    default: return std::nullopt;
    }
}

std::optional<arrow::TimeUnit::type> time_unit(const arrow::DataType &type)
{
    if (type.id() == arrow::Type::TIMESTAMP)
        return static_cast<const arrow::TimestampType &>(type).unit();
    if (arrow::is_time(type.id()))
        return static_cast<const arrow::TimeType &>(type).unit();
    return std::nullopt;
}

// A time becomes the microsecond that it falls in, which keeps the order.
void to_microseconds(Value &value, arrow::TimeUnit::type unit)
{
    auto &time = std::get<Int128>(value);
    switch (unit) {
    case arrow::TimeUnit::SECOND: time *= 1000000; break;
    case arrow::TimeUnit::MILLI: time *= 1000; break;
    case arrow::TimeUnit::MICRO: break;
    case arrow::TimeUnit::NANO: time = time / 1000 - (time % 1000 < 0); break;
    }
}

bool has_sound_order(const parquet::FileMetaData &file, const parquet::ColumnDescriptor &column,
                     arrow::Type::type meaning)
{
    bool in_bytes = column.physical_type() == parquet::Type::BYTE_ARRAY ||
                    column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
    if (!in_bytes && !arrow::is_unsigned_integer(meaning))
        return true;
    const parquet::ApplicationVersion &writer = file.writer_version();
    bool is_old_arrow = writer.application_.starts_with("parquet-cpp") && writer.version.major < 4;
    return column.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER &&
           !(is_old_arrow && arrow::is_decimal(meaning));
}

} // namespace

bool may_hold(const parquet::FileMetaData &file, int group, int leaf, const ArrowType &type,
              const Bound &bound)
{
    auto chunk = file.RowGroup(group)->ColumnChunk(leaf);
    auto statistics = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
    if (!statistics)
        return true;
    if (statistics->has_null_count && statistics->null_count == chunk->num_values())
        return false;

    const parquet::ColumnDescriptor &column = *file.schema()->Column(leaf);
    arrow::Type::type meaning = canonical_type(type)->id();
    if (!statistics->has_min || !statistics->has_max || !has_sound_order(file, column, meaning))
        return true;
    std::optional<Value> low = stored_value(statistics->min(), column, meaning);
    std::optional<Value> high = stored_value(statistics->max(), column, meaning);
    if (!low || !high || !(*low <= *high))
        return true;
    if (std::optional<arrow::TimeUnit::type> unit = time_unit(*type)) {
        to_microseconds(*low, *unit);
        to_microseconds(*high, *unit);
    }
    bool wants_nan = arrow::is_floating(meaning) && !bound.greatest;
    return wants_nan || bound.overlaps(low, high);
}

} // namespace formats
