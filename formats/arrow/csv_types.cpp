#include "formats/arrow/csv_types.hpp"

#include <arrow/builder.h>
#include <arrow/util/decimal.h>
#include <arrow/util/string.h>
#include <arrow/util/value_parsing.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

namespace formats
{
namespace
{

using arrow::internal::AsciiEqualsCaseInsensitive;

std::optional<bool> parse_boolean(std::string_view field)
{
    if (AsciiEqualsCaseInsensitive(field, "true"))
        return true;
    if (AsciiEqualsCaseInsensitive(field, "false"))
        return false;
    return std::nullopt;
}

template <typename Number> std::optional<Number> parse_number(std::string_view field)
{
    Number value;
    const char *begin = std::to_address(field.begin()), *end = begin + field.size();
    auto [stop, problem] = std::from_chars(begin, end, value);
    return problem == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<arrow::Decimal128> parse_decimal(std::string_view field, int scale)
{
    arrow::Decimal128 value;
    int32_t precision, written_scale;
    if (!arrow::Decimal128::FromString(field, &value, &precision, &written_scale).ok())
        return std::nullopt;
    auto scaled = value.Rescale(written_scale, scale);
    return scaled.ok() ? std::optional(*scaled) : std::nullopt;
}

std::optional<int32_t> parse_date(std::string_view field)
{
    int32_t days;
    if (!arrow::internal::ParseValue<arrow::Date32Type>(field.data(), field.size(), &days))
        return std::nullopt;
    return days;
}

// A timestamp with an offset from UTC is an instant, and a column cannot have both kinds.
std::optional<int64_t> parse_timestamp(std::string_view field, bool with_offset)
{
    int64_t microseconds;
    bool has_offset = false;
    if (!arrow::internal::ParseTimestampISO8601(field.data(), field.size(), arrow::TimeUnit::MICRO,
                                                &microseconds, &has_offset) ||
        has_offset != with_offset)
        return std::nullopt;
    return microseconds;
}

std::optional<int64_t> parse_time(std::string_view field)
{
    int64_t microseconds;
    if (!arrow::internal::ParseValue(arrow::Time64Type(arrow::TimeUnit::MICRO), field.data(),
                                     field.size(), &microseconds))
        return std::nullopt;
    return microseconds;
}

// The digits of a number, without its point, its exponent, and zeros at either end.
std::string significant_digits(std::string_view number)
{
    std::string digits;
    for (char character : number.substr(0, number.find_first_of("eE")))
        if (character >= (digits.empty() ? '1' : '0') && character <= '9')
            digits += character;
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits;
}

// Whether the double prints back as the digits that were written: either in the
// fewest digits that identify it, or in the 17 that some programs always write.
bool keeps_every_digit(std::string_view field, double value)
{
    if (field.size() <= std::numeric_limits<double>::digits10)
        return true;
    std::string written = significant_digits(field);
    std::array<char, 64> buffer{};
    auto prints_as_written = [&](auto... precision) {
        char *end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                  std::chars_format::scientific, precision...)
                        .ptr;
        return significant_digits({buffer.data(), end}) == written;
    };
    bool scientific = field.find_first_of("eE") != std::string_view::npos;
    return prints_as_written() || prints_as_written(16) || (scientific && prints_as_written(18));
}

template <typename Builder, typename Value>
arrow::Status append(arrow::ArrayBuilder &builder, std::optional<Value> value)
{
    if (!value)
        return arrow::Status::Invalid("the file changed while it was being read");
    return static_cast<Builder &>(builder).Append(*value);
}

} // namespace

std::string_view trim(std::string_view field)
{
    while (!field.empty() && field.front() == ' ')
        field.remove_prefix(1);
    while (!field.empty() && field.back() == ' ')
        field.remove_suffix(1);
    return field;
}

void TypeEvidence::observe(std::string_view field)
{
    field = trim(field);
    if (field.empty())
        return;
    seen_value = true;
    boolean = boolean && parse_boolean(field);
    date = date && parse_date(field);
    timestamp = timestamp && (date || parse_timestamp(field, false));
    instant = instant && parse_timestamp(field, true);
    time = time && parse_time(field);
    if (integer || real || decimal)
        observe_number(field);
}

void TypeEvidence::observe_number(std::string_view field)
{
    auto is_digit = [](char character) { return character >= '0' && character <= '9'; };
    std::string_view digits = field.substr(field.front() == '-');
    // 007 is a code, and its zeros are part of it.
    if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) {
        integer = real = decimal = false;
        return;
    }
    size_t point = digits.find('.');
    std::string_view whole = digits.substr(0, point);
    std::string_view fraction = point == std::string_view::npos ? "" : digits.substr(point + 1);
    bool plain = whole.size() + fraction.size() > 0 && std::ranges::all_of(whole, is_digit) &&
                 std::ranges::all_of(fraction, is_digit);
    decimal = decimal && plain;
    has_point = has_point || whole.size() < digits.size();
    whole_digits = std::max(whole_digits, whole.size());
    fraction_digits = std::max(fraction_digits, fraction.size());

    if (plain && !has_point && whole.size() <= std::numeric_limits<double>::digits10)
        return;
    integer = integer && parse_number<int64_t>(field);
    std::optional<double> value = parse_number<double>(field);
    real = real && value && keeps_every_digit(field, *value);
}

std::shared_ptr<arrow::DataType> TypeEvidence::type() const
{
    constexpr int digit_limit = arrow::Decimal128Type::kMaxPrecision;
    if (!seen_value)
        return arrow::utf8();
    if (boolean)
        return arrow::boolean();
    if (integer)
        return arrow::int64();
    // Whole numbers stay exact however long they are, even those that a double happens to hold.
    if (real && (has_point || !decimal))
        return arrow::float64();
    if (decimal && whole_digits + fraction_digits <= digit_limit)
        return arrow::decimal128(digit_limit, static_cast<int32_t>(fraction_digits));
    if (date)
        return arrow::date32();
    if (time)
        return arrow::time64(arrow::TimeUnit::MICRO);
    if (instant)
        return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    return timestamp ? arrow::timestamp(arrow::TimeUnit::MICRO) : arrow::utf8();
}

arrow::Status append_field(arrow::ArrayBuilder &builder, arrow::Type::type type,
                           std::string_view field, bool quoted)
{
    if (type == arrow::Type::STRING && (quoted || !field.empty()))
        return static_cast<arrow::StringBuilder &>(builder).Append(field);
    field = trim(field);
    if (field.empty())
        return builder.AppendNull();

    switch (type) {
    case arrow::Type::BOOL: return append<arrow::BooleanBuilder>(builder, parse_boolean(field));
    case arrow::Type::INT64:
        return append<arrow::Int64Builder>(builder, parse_number<int64_t>(field));
    case arrow::Type::DOUBLE:
        return append<arrow::DoubleBuilder>(builder, parse_number<double>(field));
    case arrow::Type::DATE32: return append<arrow::Date32Builder>(builder, parse_date(field));
    case arrow::Type::TIME64: return append<arrow::Time64Builder>(builder, parse_time(field));
    case arrow::Type::TIMESTAMP: {
        bool zoned = !static_cast<const arrow::TimestampType &>(*builder.type()).timezone().empty();
        return append<arrow::TimestampBuilder>(builder, parse_timestamp(field, zoned));
    }
    default: {
        int scale = static_cast<const arrow::DecimalType &>(*builder.type()).scale();
        return append<arrow::Decimal128Builder>(builder, parse_decimal(field, scale));
    }
    }
}

} // namespace formats
