/* Casts from text to dates, timestamps and intervals. They accept what DuckDB
 * accepts, which includes some text that it reads only in part. */

#include "templates/time_unit.h"

/* A number of at most `digit_limit` digits; -1 if there is none or it passes INT64_MAX. */
static int64_t scan_count(Scanner *scanner, int64_t digit_limit)
{
    int64_t count = scanner_at_digit(scanner) ? 0 : -1;
    for (; digit_limit > 0 && scanner_at_digit(scanner); digit_limit--) {
        int digit = *scanner->next++ - '0';
        if (count > (INT64_MAX - digit) / 10)
            return -1;
        count = count * 10 + digit;
    }
    return count;
}

/* An optional point and digits, in millionths. Later digits are dropped. */
static int64_t scan_millionths(Scanner *scanner)
{
    int64_t millionths = 0;
    if (scan_byte(scanner, '.'))
        for (int64_t weight = 100000; scanner_at_digit(scanner); weight /= 10)
            millionths += (*scanner->next++ - '0') * weight;
    return millionths;
}

static bool scan_era_before_christ(Scanner *scanner)
{
    Scanner ahead = *scanner;
    if (!ascii_is_space(scanner_peek(&ahead, 0)))
        return false;
    ahead.next++;
    if (!scan_word(&ahead, "(bc)"))
        return false;
    *scanner = ahead;
    return true;
}

static int64_t scan_date(Scanner *scanner)
{
    scan_spaces(scanner);
    bool negative = scan_byte(scanner, '-');
    if (scan_word(scanner, "epoch"))
        return scan_end(scanner) ? 0 : FAILED_I64;
    int64_t year = scan_count(scanner, TEXT_LENGTH_LIMIT);
    char separator = scanner_peek(scanner, 0);
    if (year < 0 || (separator != '-' && separator != '/' && separator != ' ' && separator != '\\'))
        return FAILED_I64;
    scanner->next++;
    int64_t month = scan_count(scanner, 2);
    int64_t day = scan_byte(scanner, separator) ? scan_count(scanner, 2) : -1;
    bool before_christ = scan_era_before_christ(scanner);
    if (scanner_at_digit(scanner) || (before_christ && (negative || year == 0)))
        return FAILED_I64;
    return tqp_date_make(before_christ ? 1 - year : negative ? -year : year, month, day);
}

/* Whatever follows the date, such as a time, is ignored. */
int64_t tqp_parse_date(const Text *text)
{
    Scanner scanner = scanner_over(text);
    return scan_date(&scanner);
}

/* A colon and then minutes or seconds, which the end of the text may cut off; or -1. */
static int64_t scan_sixtieths(Scanner *scanner)
{
    if (!scanner_done(scanner) && !scan_byte(scanner, ':'))
        return -1;
    int64_t count = scanner_done(scanner) ? 0 : scan_count(scanner, 2);
    return count < 60 ? count : -1;
}

/* H:M:S.F in microseconds, with any number of hours below a billion; or -1. */
static int64_t scan_clock(Scanner *scanner)
{
    int64_t hours = scan_count(scanner, 9);
    if (hours < 0 || scanner_done(scanner))
        return -1;
    int64_t minutes = scan_sixtieths(scanner);
    int64_t seconds = scan_sixtieths(scanner);
    if (minutes < 0 || seconds < 0)
        return -1;
    return ((hours * 60 + minutes) * 60 + seconds) * MICROSECONDS_PER_SECOND +
           scan_millionths(scanner);
}

static bool scan_two_digits(Scanner *scanner)
{
    bool found = scanner_at_digit(scanner) && ascii_is_digit(scanner_peek(scanner, 1));
    scanner->next += found ? 2 : 0;
    return found;
}

/* A TIMESTAMP has no zone, so one that is well formed is dropped, not applied. */
static bool scan_optional_zone(Scanner *scanner)
{
    if (!scan_byte(scanner, '+') && !scan_byte(scanner, '-')) {
        if (!scan_byte(scanner, 'Z'))
            scan_word(scanner, " utc");
        return true;
    }
    if (!scan_two_digits(scanner))
        return false;
    bool colons = scan_byte(scanner, ':');
    if (scan_two_digits(scanner) && colons && scan_byte(scanner, ':'))
        return scan_two_digits(scanner);
    return true;
}

int64_t tqp_parse_timestamp(const Text *text)
{
    Scanner scanner = scanner_over(text);
    int64_t days = scan_date(&scanner);
    if (days == FAILED_I64)
        return FAILED_I64;
    if (scanner_done(&scanner))
        return timestamp_or_failure(days, 0);
    scan_byte(&scanner, 'T');
    scan_spaces(&scanner);
    int64_t time = scan_clock(&scanner);
    if (time < 0 || time > MICROSECONDS_PER_DAY || !scan_optional_zone(&scanner) ||
        !scan_end(&scanner))
        return FAILED_I64;
    return timestamp_or_failure(days, time);
}

/* A quantity of a unit as an interval. What is left of a fraction spills into
 * the next smaller field, unless the unit is a year or longer. */
static Int128 interval_of_unit(const TimeUnit *unit, int64_t whole, int64_t millionths)
{
    const int64_t million = 1000000;
    int64_t fraction = millionths * unit->size;
    Int128 count = (Int128)whole * unit->size + fraction / million;
    int64_t rest = fraction % million;
    if (unit->field == UNIT_MICROSECONDS)
        return interval_or_failure(0, 0, unit->size == 1 ? count + 2 * rest / million : count);
    if (unit->field == UNIT_DAYS)
        return interval_or_failure(0, count, rest * (MICROSECONDS_PER_DAY / million));
    int64_t days = unit->size < 12 ? rest * DAYS_PER_INTERVAL_MONTH / million : 0;
    return interval_or_failure(count, days, 0);
}

static Text scan_letters(Scanner *scanner)
{
    const char *start = scanner->next;
    while ((uint8_t)(ascii_lower(scanner_peek(scanner, 0)) - 'a') < 26)
        scanner->next++;
    return text_between(start, 0, scanner->next - start);
}

/* One term: a quantity and its unit, a clock, or, only as the whole interval,
 * a number of seconds. A clock ends the text, whatever follows it. */
static Int128 scan_interval_term(Scanner *scanner, bool is_first)
{
    int64_t sign = scan_byte(scanner, '-') ? -1 : 1;
    Scanner start = *scanner;
    int64_t whole = scan_count(scanner, TEXT_LENGTH_LIMIT);
    if (whole < 0)
        return FAILED_I128;
    if (scanner_done(scanner))
        return is_first ? FAILED_I128 : 0;
    if (scan_byte(scanner, ':')) {
        int64_t time = scan_clock(&start);
        scanner->next = scanner->end;
        return time < 0 ? FAILED_I128 : interval_pack(0, 0, sign * time);
    }
    int64_t millionths = scan_millionths(scanner);
    if (scan_end(scanner) && is_first)
        return interval_or_failure(0, 0,
                                   sign * ((Int128)whole * MICROSECONDS_PER_SECOND + millionths));
    const TimeUnit *unit = time_unit_find(scan_letters(scanner));
    if (!unit || !unit->is_length)
        return FAILED_I128;
    return interval_of_unit(unit, sign * whole, sign * millionths);
}

static Int128 scan_interval(Scanner *scanner)
{
    scan_byte(scanner, '@');
    scan_spaces(scanner);
    Int128 total = scan_interval_term(scanner, true);
    while (total != FAILED_I128 && !scan_end(scanner)) {
        if (scan_word(scanner, "ago")) {
            tqp_interval_negate(&total, &total);
            return scan_end(scanner) ? total : FAILED_I128;
        }
        Int128 term = scan_interval_term(scanner, false);
        if (term == FAILED_I128)
            return FAILED_I128;
        tqp_interval_add(&total, &total, &term);
    }
    return total;
}

void tqp_parse_interval(Int128 *result, const Text *text)
{
    Scanner scanner = scanner_over(text);
    *result = scan_interval(&scanner);
}
