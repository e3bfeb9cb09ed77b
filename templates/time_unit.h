/* The units of time, as functions and interval literals spell them. */
#pragma once

#include "templates/calendar.h"

/* Which field of an interval a unit counts in. An ISO year is no whole number of any. */
typedef enum { UNIT_MONTHS, UNIT_DAYS, UNIT_MICROSECONDS, UNIT_ISO_YEAR } UnitField;

typedef struct {
    UnitField field;
    /* Whether it names a length. The rest name parts of a date, which only truncate. */
    bool is_length;
    int64_t size;
    /* Each is followed by a space. The first is also the function that extracts it. */
    char names[64];
} TimeUnit;

/* clang-format off */
CONSTANT_TABLE TimeUnit time_units[] = {
    {UNIT_MONTHS,       true,  12,    "year years y yr yrs "},
    {UNIT_MONTHS,       true,  1,     "month months mon mons "},
    {UNIT_DAYS,         true,  1,     "day days d dayofmonth "},
    {UNIT_DAYS,         true,  7,     "week weeks w weekofyear "},
    {UNIT_MONTHS,       true,  3,     "quarter quarters "},
    {UNIT_MONTHS,       true,  120,   "decade decades dec decs "},
    {UNIT_MONTHS,       true,  1200,  "century centuries c cent "},
    {UNIT_MONTHS,       true,  12000, "millennium millennia millenniums millenium mil mils "},
    {UNIT_ISO_YEAR,     false, 12,    "isoyear "},
    {UNIT_DAYS,         false, 7,     "yearweek "},
    {UNIT_DAYS,         false, 1,     "dayofweek dow weekday "},
    {UNIT_DAYS,         false, 1,     "isodow "},
    {UNIT_DAYS,         false, 1,     "dayofyear doy "},
    {UNIT_DAYS,         false, 1,     "julian jd "},
    {UNIT_MICROSECONDS, true,  MICROSECONDS_PER_HOUR,   "hour hours h hr hrs "},
    {UNIT_MICROSECONDS, true,  MICROSECONDS_PER_MINUTE, "minute minutes m min mins "},
    {UNIT_MICROSECONDS, true,  MICROSECONDS_PER_SECOND, "second seconds s sec secs "},
    {UNIT_MICROSECONDS, true,  1000,  "millisecond milliseconds ms msec msecs msecond mseconds "},
    {UNIT_MICROSECONDS, true,  1,     "microsecond microseconds us usec usecs usecond useconds "},
    {UNIT_MICROSECONDS, false, MICROSECONDS_PER_SECOND, "epoch "},
};
/* clang-format on */

/* Templates know a unit by its position above. Those that a TIME has come last. */
enum { FIRST_CLOCK_UNIT = 14 };

/* Any unit will do for a row whose name for it was unknown or NULL. */
static inline const TimeUnit *time_unit_at(int32_t number)
{
    return &time_units[number >= 0 && number < TABLE_LENGTH(time_units) ? number : 0];
}

static inline bool time_unit_is_named(const TimeUnit *unit, Text name)
{
    for (const char *word = unit->names; *word; word++) {
        int64_t length = 0;
        bool same = true;
        for (; *word != ' '; word++, length++)
            same = same && length < name.length && ascii_lower(name.bytes[length]) == *word;
        if (same && length == name.length)
            return true;
    }
    return false;
}

/* Null if there is no such unit. */
static inline const TimeUnit *time_unit_find(Text name)
{
    for (int index = 0; index < TABLE_LENGTH(time_units); index++)
        if (time_unit_is_named(&time_units[index], name))
            return &time_units[index];
    return 0;
}
