/* strptime. Specifiers fill in fields, from which the timestamp is made at the end. */

#include "templates/time_pattern.h"
#include "templates/time_scanner.h"

/* Those that may be absent are -1 until they are read. */
typedef struct {
    int32_t year, month, day, day_of_year;
    int32_t week, weekday;
    char week_specifier; /* U, W or V */
    int32_t hour, minute, second, microsecond;
    int32_t afternoon; /* 1 for PM and 0 for AM */
    int32_t offset;
} Fields;

static bool scan_field(Scanner *text, int digits, int32_t least, int32_t most, int32_t *field)
{
    *field = (int32_t)scan_count(text, digits);
    return least <= *field && *field <= most;
}

static bool scan_fraction(Scanner *text, int digits, int32_t *microsecond)
{
    const char *start = text->next;
    bool found = scan_field(text, digits, 0, INT32_MAX, microsecond);
    for (int64_t place = text->next - start; place < 6; place++)
        *microsecond *= 10;
    return found;
}

/* The position of the name that the text starts with, or -1. */
static int32_t scan_name(Scanner *text, const CalendarName *names, int count, bool whole)
{
    for (int index = 0; index < count; index++) {
        const char *name = names[index].letters;
        int length = 0, most = whole ? NAME_ROOM : SHORT_NAME_LENGTH;
        while (length < most && name[length] &&
               ascii_lower(scanner_peek(text, length)) == ascii_lower(name[length]))
            length++;
        if (length == most || !name[length]) {
            text->next += length;
            return index;
        }
    }
    return -1;
}

static bool scan_specifier(Scanner *text, char specifier, Fields *fields)
{
    switch (specifier) {
    case 'a':
    case 'A': return scan_name(text, weekday_names, 7, specifier == 'A') >= 0;
    case 'b':
    case 'B':
        fields->month = scan_name(text, month_names, 12, specifier == 'B') + 1;
        return fields->month > 0;
    case 'y':
        if (!scan_field(text, 2, 0, 99, &fields->year))
            return false;
        fields->year += fields->year < 69 ? 2000 : 1900;
        return true;
    case 'G':
    case 'Y': return scan_field(text, 4, 0, 9999, &fields->year);
    case 'm': return scan_field(text, 2, 1, 12, &fields->month);
    case 'd': return scan_field(text, 2, 1, 31, &fields->day);
    case 'j': return scan_field(text, 3, 1, 366, &fields->day_of_year);
    case 'w': return scan_field(text, 1, 0, 6, &fields->weekday);
    case 'u': return scan_field(text, 1, 1, 7, &fields->weekday);
    case 'U':
    case 'W':
    case 'V':
        fields->week_specifier = specifier;
        return scan_field(text, 2, specifier == 'V', 53, &fields->week);
    case 'H': return scan_field(text, 2, 0, 23, &fields->hour);
    case 'I': return scan_field(text, 2, 1, 12, &fields->hour);
    case 'M': return scan_field(text, 2, 0, 59, &fields->minute);
    case 'S': return scan_field(text, 2, 0, 59, &fields->second);
    case 'g': return scan_fraction(text, 3, &fields->microsecond);
    case 'f': return scan_fraction(text, 6, &fields->microsecond);
    case 'p':
        fields->afternoon = scan_word(text, "pm");
        return fields->afternoon || scan_word(text, "am");
    default: return scan_offset(text, &fields->offset);
    }
}

/* White space in the pattern stands for any amount of it, but not for none. */
static bool scan_pattern(Scanner *text, Scanner pattern, Fields *fields)
{
    scan_spaces(text);
    scan_spaces(&pattern);
    while (!scanner_done(&pattern)) {
        PatternItem item = pattern_next(&pattern);
        if (item.is_specifier) {
            if (!scan_specifier(text, item.byte, fields))
                return false;
        } else if (ascii_is_space(item.byte)) {
            if (!ascii_is_space(scanner_peek(text, 0)))
                return false;
            scan_spaces(text);
            scan_spaces(&pattern);
        } else if (!scan_byte(text, item.byte)) {
            return false;
        }
    }
    return scan_end(text);
}

/* Week 1 starts on the year's first Sunday or Monday. The ISO one holds 4 January. */
static int64_t day_in_week(const Fields *fields)
{
    int32_t first_weekday = fields->week_specifier != 'U';
    int32_t anchor =
        (int32_t)days_from_civil(fields->year, 1, fields->week_specifier == 'V' ? 4 : 7);
    int32_t first_week = anchor - (tqp_date_day_of_week(anchor) + 7 - first_weekday) % 7;
    int32_t into_week = fields->weekday < 0 ? 0 : (fields->weekday + 7 - first_weekday) % 7;
    return first_week + 7 * (fields->week - 1) + into_week;
}

static int64_t day_of_fields(const Fields *fields)
{
    bool has_date = fields->month >= 0 || fields->day >= 0;
    if (!has_date && fields->day_of_year >= 0)
        return days_from_civil(fields->year, 1, fields->day_of_year);
    if (!has_date && fields->week >= 0)
        return day_in_week(fields);
    return tqp_date_make(fields->year, fields->month < 0 ? 1 : fields->month,
                         fields->day < 0 ? 1 : fields->day);
}

int64_t tqp_parse_pattern(const Text *text, const Text *pattern)
{
    if (text_is_word(text, "epoch"))
        return 0;
    Fields fields = {1900, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, -1, 0};
    Scanner scanner = scanner_over(text);
    if (!scan_pattern(&scanner, scanner_over(pattern), &fields) ||
        (fields.afternoon >= 0 && fields.hour > 12))
        return FAILED_I64;
    int64_t days = day_of_fields(&fields);
    int64_t hour = fields.afternoon < 0 ? fields.hour : fields.hour % 12 + 12 * fields.afternoon;
    int64_t second = (hour * 60 + fields.minute) * 60 + fields.second - fields.offset;
    return days == FAILED_I64
               ? days
               : timestamp_or_failure(days, second * MICROSECONDS_PER_SECOND + fields.microsecond);
}
