// Dates and times as people write them: 2024-01-31, 31/01/2024, 1/31/24,
// 31.01.2024, 31 Jan 2024 or January 31, 2024, with or without a time of day.
#pragma once

#include "formats/arrow/text_field.hpp"

extern "C" {
#include "templates/calendar.h"
}

#include <array>
#include <optional>

namespace formats
{

enum DateOrder : uint8_t { day_first, month_first, year_first };

// A set, in which order n is bit n.
using DateOrders = unsigned;
constexpr DateOrders all_orders = 7;

struct Clock {
    int64_t microseconds = 0;
    bool is_exact = true; // false if it had digits beyond microseconds
};

struct Moment {
    // The orders in which it is a date, and its day in each. 2024-01-31 is one day in all three.
    DateOrders orders = 0;
    std::array<int32_t, 3> days{};
    std::optional<Clock> clock;
    std::optional<int32_t> offset; // seconds ahead of UTC
};

// Whether the text is a date as YYYY-MM-DD, which nearly every date is.
[[gnu::always_inline]] inline bool read_iso_date(std::string_view text, CivilDate &date)
{
    if (text.size() != 10)
        return false;
    uint64_t head = load<uint64_t>(place_of(text)) ^ load<uint64_t>("0000-00-");
    uint64_t tail = load<uint16_t>(text.data() + 8) ^ load<uint16_t>("00");
    uint64_t others = non_digits(head) | non_digits(tail);
    uint64_t pairs = head * 10 + (head >> 8);
    date.year = static_cast<int32_t>((pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF));
    date.month = static_cast<int32_t>(pairs >> 40 & 0xFF);
    date.day = static_cast<int32_t>((tail & 0xFF) * 10 + (tail >> 8));
    // Two bits for each month say by how much it is longer than 28 days.
    constexpr uint32_t extra_days = 0x3BBEECC;
    if (others || (head & 0xFF0000FF00000000) || date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    return date.day <= 28 + static_cast<int32_t>(extra_days >> 2 * date.month & 3) ||
           date.day <= days_in_month(date.year, date.month);
}

// The same for YYYY-MM-DD HH:MM:SS, perhaps with a T and with up to six more digits.
[[gnu::always_inline]] inline bool read_iso_timestamp(std::string_view text, CivilDate &date,
                                                      int64_t &microseconds)
{
    constexpr size_t point = 19, longest = point + 7;
    if (text.size() < point || text.size() > longest || (text[10] != ' ' && text[10] != 'T') ||
        !read_iso_date(text.substr(0, 10), date))
        return false;
    uint64_t clock = load<uint64_t>(&text[11]) ^ load<uint64_t>("00:00:00");
    uint64_t pairs = clock * 10 + (clock >> 8);
    uint64_t hour = pairs & 0xFF, minute = pairs >> 24 & 0xFF, second = pairs >> 48 & 0xFF;
    if (non_digits(clock) || (clock & 0xFF0000FF0000) || hour > 23 || minute > 59 || second > 59)
        return false;
    microseconds =
        static_cast<int64_t>((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND;
    int32_t weight = MICROSECONDS_PER_SECOND;
    for (size_t at = point + 1; at < text.size(); at++) {
        if (!is_digit(text[at]))
            return false;
        weight /= 10;
        microseconds += int64_t{text[at] - '0'} * weight;
    }
    return text.size() == point || (text[point] == '.' && text.size() > point + 1);
}

std::optional<Moment> read_moment(std::string_view text);
std::optional<Clock> read_clock(std::string_view text);

// The order of the numbers in a pattern for strptime.
DateOrder order_of_pattern(std::string_view pattern);
// The pattern that reads a date of three numbers, such as `example`, in that order.
std::string pattern_for(std::string_view example, DateOrder order);

// What is true of some dates, which is enough to choose their type.
struct MomentShape {
    void merge(const MomentShape &other);

    bool has_clock = false, has_offset = false, has_local = false;
};

struct MomentEvidence {
    // Takes NULLs and local times in ISO form, and returns how many there are before any other
    // field.
    size_t observe_usual(Fields fields);
    // Returns false, and learns nothing, if it is no date in an order that is left.
    bool observe(std::string_view text);
    void merge(const MomentEvidence &later);

    DateOrders orders = all_orders;
    MomentShape shape;
    std::string example; // the first date that depends on the order
};

} // namespace formats
