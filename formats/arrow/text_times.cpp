// A cast reads as much of a text as it can. Here all of it must be a date or a
// time, since the answer decides whether a column stops being text.

#include "formats/arrow/text_times.hpp"

#include "templates/time_pattern.h"
#include "templates/time_scanner.h"

#include <bit>

namespace formats
{
namespace
{

Scanner scanner_of(std::string_view text)
{
    return {text.data(), text.data() + text.size()};
}

// One of the three parts of a date.
struct Part {
    int32_t value = -1;
    int64_t digits = 0; // none for the name of a month
};

// In full, or cut short after at least three letters.
int32_t scan_month(Scanner &scanner)
{
    Text letters = scan_letters(&scanner);
    std::string_view word(letters.bytes, static_cast<size_t>(letters.length));
    for (int32_t month = 0; word.size() >= SHORT_NAME_LENGTH && month < 12; month++)
        if (same_word(word, std::string_view(month_names[month].letters).substr(0, word.size())))
            return month + 1;
    return -1;
}

Part scan_part(Scanner &scanner)
{
    if (!scanner_at_digit(&scanner))
        return {scan_month(scanner), 0};
    const char *start = scanner.next;
    auto value = static_cast<int32_t>(scan_count(&scanner, 4));
    return {value, scanner.next - start};
}

// ", " and ". " count as a space. Zero if there is no separator.
char scan_separator(Scanner &scanner)
{
    char mark = scanner_peek(&scanner, 0);
    if (mark == '\0' || !std::strchr("-/., ", mark))
        return 0;
    scanner.next++;
    return scan_byte(&scanner, ' ') ? ' ' : mark;
}

// Two digits of a year mean what they do to strptime.
void try_order(Moment &moment, DateOrder order, Part year, Part month, Part day)
{
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
        day.digits > 2)
        return;
    int32_t full_year = year.value + (year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900);
    if (month.value < 1 || month.value > 12 || day.value < 1 ||
        day.value > days_in_month(full_year, month.value))
        return;
    moment.orders |= 1U << order;
    moment.days[order] = static_cast<int32_t>(days_from_civil(full_year, month.value, day.value));
}

bool scan_date(Scanner &scanner, Moment &moment)
{
    Part first = scan_part(scanner);
    char mark = scan_separator(scanner);
    Part second = scan_part(scanner);
    char second_mark = scan_separator(scanner);
    Part third = scan_part(scanner);
    bool is_named = first.digits == 0 || second.digits == 0;
    bool has_century = first.digits == 4 || third.digits == 4;
    if (!mark || !second_mark || (!is_named && (mark != second_mark || mark == ' ' || mark == ',')))
        return false;
    // 1.2.10 is a version, and 1-2-10 a code.
    if (!is_named && !has_century && mark != '/' && first.digits + second.digits < 4)
        return false;

    // Those who write dots put the day first.
    bool is_fixed = is_named || first.digits == 4 || mark == '.';
    DateOrder usual = first.digits == 4 ? year_first : first.digits == 0 ? month_first : day_first;
    if (!is_fixed || usual == day_first)
        try_order(moment, day_first, third, second, first);
    if (!is_fixed || usual == month_first)
        try_order(moment, month_first, third, first, second);
    if (!is_fixed || usual == year_first)
        try_order(moment, year_first, first, second, third);
    if (is_fixed && moment.orders) {
        int32_t day = moment.days[usual];
        moment.orders = all_orders;
        moment.days.fill(day);
    }
    return moment.orders != 0;
}

bool scan_sixtieths(Scanner &scanner, int32_t &count)
{
    return scan_byte(&scanner, ':') && scan_two_digits(&scanner, 1, &count) && count < 60;
}

bool scan_fraction(Scanner &scanner, Clock &clock)
{
    if (!scan_byte(&scanner, '.') && !scan_byte(&scanner, ','))
        return true;
    const char *start = scanner.next;
    for (int64_t weight = 100000; scanner_at_digit(&scanner); weight /= 10) {
        int digit = *scanner.next++ - '0';
        clock.microseconds += digit * weight;
        clock.is_exact &= weight > 0 || digit == 0;
    }
    return scanner.next > start;
}

// Turns an hour that AM or PM follows into one of 24. Negative if it is out of range.
int64_t scan_half_of_day(Scanner &scanner, int64_t hour)
{
    Scanner ahead = scanner;
    if (!scan_byte(&ahead, ' '))
        scan_word(&ahead, "\u202F");
    bool afternoon = scan_word(&ahead, "pm");
    if (!afternoon && !scan_word(&ahead, "am"))
        return hour < 24 ? hour : -1;
    scanner = ahead;
    return hour < 1 || hour > 12 ? -1 : hour % 12 + (afternoon ? 12 : 0);
}

std::optional<Clock> scan_clock(Scanner &scanner)
{
    Clock clock;
    int64_t hour = scan_count(&scanner, 2);
    int32_t minute = 0, second = 0;
    if (hour < 0 || !scan_sixtieths(scanner, minute))
        return std::nullopt;
    if (scanner_peek(&scanner, 0) == ':' &&
        (!scan_sixtieths(scanner, second) || !scan_fraction(scanner, clock)))
        return std::nullopt;
    hour = scan_half_of_day(scanner, hour);
    clock.microseconds += ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND;
    return hour < 0 ? std::nullopt : std::optional(clock);
}

bool scan_zone(Scanner &scanner, Moment &moment)
{
    scan_byte(&scanner, ' ');
    int32_t offset = 0;
    if (scanner_done(&scanner))
        return true;
    bool is_utc =
        scan_word(&scanner, "z") || scan_word(&scanner, "utc") || scan_word(&scanner, "gmt");
    if (!is_utc && (!scan_offset(&scanner, &offset) || std::abs(offset) > ZONE_OFFSET_LIMIT))
        return false;
    moment.offset = offset;
    return scanner_done(&scanner);
}

bool depends_on_order(const Moment &moment, DateOrders orders)
{
    int32_t first = moment.days[static_cast<size_t>(std::countr_zero(orders))];
    return std::ranges::any_of(std::array{month_first, year_first}, [&](DateOrder order) {
        return (orders >> order & 1) && moment.days[order] != first;
    });
}

} // namespace

std::optional<Moment> read_moment(std::string_view text)
{
    Scanner scanner = scanner_of(text);
    Moment moment;
    if (CivilDate date; read_iso_date(text.substr(0, 10), date)) {
        moment.orders = all_orders;
        moment.days.fill(static_cast<int32_t>(days_from_civil(date.year, date.month, date.day)));
        scanner.next += 10;
    } else if (!scan_date(scanner, moment)) {
        return std::nullopt;
    }
    if (scanner_done(&scanner))
        return moment;
    if (!scan_byte(&scanner, 'T') && scan_separator(scanner) != ' ')
        return std::nullopt;
    moment.clock = scan_clock(scanner);
    return moment.clock && scan_zone(scanner, moment) ? std::optional(moment) : std::nullopt;
}

std::optional<Clock> read_clock(std::string_view text)
{
    Scanner scanner = scanner_of(text);
    std::optional<Clock> clock = scan_clock(scanner);
    return scanner_done(&scanner) ? clock : std::nullopt;
}

DateOrder order_of_pattern(std::string_view pattern)
{
    for (Scanner scanner = scanner_of(pattern); !scanner_done(&scanner);) {
        PatternItem item = pattern_next(&scanner);
        if (item.is_specifier && item.byte == 'd')
            return day_first;
        if (item.is_specifier && std::strchr("mbB", item.byte))
            return month_first;
        if (item.is_specifier && lower_case(item.byte) == 'y')
            break;
    }
    return year_first;
}

std::string pattern_for(std::string_view example, DateOrder order)
{
    Scanner scanner = scanner_of(example);
    scan_part(scanner);
    char mark = scan_separator(scanner);
    scan_part(scanner);
    scan_separator(scanner);
    std::string year = scan_part(scanner).digits == 4 ? "%Y" : "%y";
    if (order == year_first)
        return year + mark + "%m" + mark + "%d";
    auto [first, second] = order == day_first ? std::pair("%d", "%m") : std::pair("%m", "%d");
    return std::string(first) + mark + second + mark + year;
}

void MomentShape::merge(const MomentShape &other)
{
    has_clock |= other.has_clock;
    has_offset |= other.has_offset;
    has_local |= other.has_local;
}

size_t MomentEvidence::observe_usual(Fields fields)
{
    bool has_date = false;
    size_t count = 0;
    for (CivilDate date; count < fields.size(); count++) {
        if (fields[count].kind == Field::null)
            continue;
        if (std::string_view text = fields[count].text(); !read_iso_date(text, date)) {
            if (int64_t microseconds; !read_iso_timestamp(text, date, microseconds))
                break;
            shape.has_clock = true;
        }
        has_date = true;
    }
    shape.has_local |= has_date;
    return count;
}

bool MomentEvidence::observe(std::string_view text)
{
    std::optional<Moment> moment = read_moment(text);
    if (!moment || !(orders & moment->orders) || (moment->clock && !moment->clock->is_exact))
        return false;
    orders &= moment->orders;
    shape.merge({moment->clock.has_value(), moment->offset.has_value(), !moment->offset});
    if (example.empty() && depends_on_order(*moment, orders))
        example = text;
    return true;
}

void MomentEvidence::merge(const MomentEvidence &later)
{
    orders &= later.orders;
    shape.merge(later.shape);
    if (example.empty())
        example = later.example;
}

} // namespace formats
