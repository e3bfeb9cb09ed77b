// Chooses how to decode a column chunk, by the way that it is stored and by what it means.

#include "formats/arrow/parquet_values.hpp"

extern "C" {
#include "templates/interval.h"
#include "templates/templates.h"
}

#include <arrow/util/float16.h>

namespace formats
{
namespace
{

using Interval = arrow::MonthDayNanoIntervalType::MonthDayNanos;

Int128 long_decimal(std::string_view bytes)
{
    return require(decimal_from_bytes(bytes), "a decimal exceeds its precision");
}

uint32_t four_bytes_at(std::string_view bytes, size_t offset)
{
    uint32_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    return __builtin_bswap32(word);
}

// Two loads, which may overlap, cover four to eight bytes.
int64_t short_decimal(std::string_view bytes)
{
    size_t beyond = bytes.size() - sizeof(uint32_t);
    if (beyond <= sizeof(uint32_t))
        return int64_t{static_cast<int32_t>(four_bytes_at(bytes, 0))} << 8 * beyond |
               four_bytes_at(bytes, beyond);
    Int128 wide = long_decimal(bytes);
    require(wide == static_cast<int64_t>(wide), "a decimal exceeds its precision");
    return static_cast<int64_t>(wide);
}

float half_float(std::string_view bytes)
{
    return arrow::util::Float16::FromLittleEndian(reinterpret_cast<const uint8_t *>(bytes.data()))
        .ToFloat();
}

// Parquet's own interval is months, days and milliseconds.
Interval stored_interval(std::string_view bytes)
{
    struct {
        int32_t months, days;
        uint32_t milliseconds;
    } stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    return {stored.months, stored.days, int64_t{stored.milliseconds} * 1000000};
}

Interval written_interval(std::string_view bytes)
{
    Text text = {bytes.data(), static_cast<int64_t>(bytes.size())};
    Int128 packed = 0;
    tqp_parse_interval(&packed, &text);
    Interval interval = {interval_months(packed), interval_days(packed), 0};
    require(packed != FAILED_I128 &&
                !__builtin_mul_overflow(interval_microseconds(packed), 1000, &interval.nanoseconds),
            "an interval is not valid");
    return interval;
}

// Chooses the reader for a column.
struct Chooser {
    template <typename Physical, typename Convert = std::identity>
    std::unique_ptr<ChunkReader> fixed(const ArrowType &as, Convert convert = {})
    {
        using Element = std::decay_t<std::invoke_result_t<Convert, typename Physical::c_type>>;
        return std::make_unique<FixedReader<Physical, Element, Convert>>(as, convert, column,
                                                                         std::move(pages), memory);
    }

    template <typename Physical, auto Convert>
    std::unique_ptr<ChunkReader> from_bytes(const ArrowType &as)
    {
        return fixed<Physical>(as,
                               [length = column.type_length()](typename Physical::c_type value) {
                                   return Convert(bytes_of(value, length));
                               });
    }

    template <typename Physical> std::unique_ptr<ChunkReader> for_bytes()
    {
        constexpr int word_digits = arrow::Decimal64Type::kMaxPrecision;
        int precision = column.type_precision(), scale = column.type_scale();
        switch (canonical_type(type)->id()) {
        case arrow::Type::DECIMAL128:
            return precision <= word_digits
                       ? from_bytes<Physical, short_decimal>(arrow::decimal64(precision, scale))
                       : from_bytes<Physical, long_decimal>(arrow::decimal128(precision, scale));
        case arrow::Type::FLOAT: return from_bytes<Physical, half_float>(arrow::float32());
        case arrow::Type::INTERVAL_MONTH_DAY_NANO:
            return column.logical_type()->is_interval()
                       ? from_bytes<Physical, stored_interval>(type)
                       : from_bytes<Physical, written_interval>(type);
        default: break;
        }
        bool is_text = canonical_type(type)->id() == arrow::Type::STRING;
        return std::make_unique<TextReader<Physical>>(is_text ? arrow::large_utf8()
                                                              : arrow::large_binary(),
                                                      column, std::move(pages), memory);
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the result owns the reader.
    }

    // The type that has the column's meaning, in integers of the stored width.
    [[nodiscard]] ArrowType integer_type(int bytes) const
    {
        if (arrow::is_decimal(type->id()))
            return (bytes == sizeof(int32_t) ? arrow::decimal32 : arrow::decimal64)(
                column.type_precision(), column.type_scale());
        if (type->byte_width() == bytes)
            return type;
        require(arrow::is_integer(type->id()), "its type does not fit the way that it is stored");
        return bytes == sizeof(int32_t) ? arrow::int32() : arrow::int64();
    }

    std::unique_ptr<ChunkReader> choose()
    {
        switch (column.physical_type()) {
        case parquet::Type::BOOLEAN: return fixed<parquet::BooleanType>(arrow::boolean());
        case parquet::Type::INT32: return fixed<parquet::Int32Type>(integer_type(sizeof(int32_t)));
        case parquet::Type::INT64: return fixed<parquet::Int64Type>(integer_type(sizeof(int64_t)));
        case parquet::Type::INT96:
            return fixed<parquet::Int96Type>(arrow::timestamp(arrow::TimeUnit::MICRO),
                                             parquet::Int96GetMicroSeconds);
        case parquet::Type::FLOAT: return fixed<parquet::FloatType>(arrow::float32());
        case parquet::Type::DOUBLE: return fixed<parquet::DoubleType>(arrow::float64());
        case parquet::Type::BYTE_ARRAY: return for_bytes<parquet::ByteArrayType>();
        default: return for_bytes<parquet::FLBAType>();
        }
    }

    const parquet::ColumnDescriptor &column;
    ArrowType type;
    std::unique_ptr<parquet::PageReader> pages;
    arrow::MemoryPool *memory;
};

} // namespace

std::optional<Int128> decimal_from_bytes(std::string_view bytes)
{
    if (bytes.empty())
        return std::nullopt;
    Int128 value = -(static_cast<int8_t>(bytes[0]) < 0);
    size_t excess = std::max(bytes.size(), sizeof value) - sizeof value;
    bool is_negative = value < 0;
    if (bytes.substr(0, excess).find_first_not_of(is_negative ? '\xFF' : '\0') !=
        std::string_view::npos)
        return std::nullopt;
    for (char byte : bytes.substr(excess))
        value = value << 8 | static_cast<uint8_t>(byte);
    if ((value < 0) != is_negative)
        return std::nullopt;
    return value;
}

std::unique_ptr<ChunkReader> make_chunk_reader(const parquet::ColumnDescriptor &column,
                                               const ArrowType &type,
                                               std::unique_ptr<parquet::PageReader> pages,
                                               arrow::MemoryPool *memory)
{
    return Chooser{column, value_type(type), std::move(pages), memory}.choose();
}

} // namespace formats
