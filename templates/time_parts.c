/* The parts of dates and timestamps, and truncation to them. */

#include "templates/time_unit.h"

int32_t tqp_date_year(int32_t days)
{
    return civil_from_days(days).year;
}

int32_t tqp_date_quarter(int32_t days)
{
    return (civil_from_days(days).month + 2) / 3;
}

int32_t tqp_date_month(int32_t days)
{
    return civil_from_days(days).month;
}

int32_t tqp_date_day(int32_t days)
{
    return civil_from_days(days).day;
}

/* Sunday is 0, and day 0 was a Thursday. */
int32_t tqp_date_day_of_week(int32_t days)
{
    return (days % 7 + 7 + 4) % 7;
}

int32_t tqp_date_iso_day_of_week(int32_t days)
{
    return (tqp_date_day_of_week(days) + 6) % 7 + 1;
}

int32_t tqp_date_day_of_year(int32_t days)
{
    return (int32_t)(days - days_from_civil(tqp_date_year(days), 1, 1) + 1);
}

static int64_t monday_of_week(int32_t days)
{
    return (int64_t)days - tqp_date_iso_day_of_week(days) + 1;
}

/* An ISO week belongs to the year of its Thursday. Both ends of the range of
 * dates fall in summer, so clamping never changes that year. */
int32_t tqp_date_iso_year(int32_t days)
{
    return tqp_date_year((int32_t)clamp_between(monday_of_week(days) + 3, INT32_MIN, INT32_MAX));
}

int32_t tqp_date_iso_week(int32_t days)
{
    int64_t new_year = days_from_civil(tqp_date_iso_year(days), 1, 1);
    return (int32_t)((monday_of_week(days) + 3 - new_year) / 7 + 1);
}

int64_t tqp_date_make(int64_t year, int64_t month, int64_t day)
{
    if (year != (int32_t)year || month < 1 || month > 12 || day < 1 ||
        day > days_in_month((int32_t)year, (int32_t)month))
        return FAILED_I64;
    int64_t days = days_from_civil((int32_t)year, (int32_t)month, (int32_t)day);
    return magnitude_within(days, DATE_LIMIT) ? days : FAILED_I64;
}

int32_t tqp_timestamp_date(int64_t timestamp)
{
    return (int32_t)floor_quotient(timestamp, MICROSECONDS_PER_DAY);
}

int32_t tqp_timestamp_hour(int64_t timestamp)
{
    return (int32_t)(time_of_day(timestamp) / MICROSECONDS_PER_HOUR);
}

int32_t tqp_timestamp_minute(int64_t timestamp)
{
    return (int32_t)(time_of_day(timestamp) / MICROSECONDS_PER_MINUTE % 60);
}

int32_t tqp_timestamp_second(int64_t timestamp)
{
    return (int32_t)(time_of_day(timestamp) / MICROSECONDS_PER_SECOND % 60);
}

/* As in DuckDB, decades, centuries and millennia round towards year 0. */
static int64_t truncate_to_months(int32_t days, int32_t months)
{
    CivilDate date = civil_from_days(days);
    if (months >= 12)
        return days_from_civil(date.year - date.year % (months / 12), 1, 1);
    return days_from_civil(date.year, date.month - (date.month - 1) % months, 1);
}

int64_t tqp_timestamp_truncate(const Text *unit_name, int64_t timestamp)
{
    const TimeUnit *unit = time_unit_find(*unit_name);
    if (!unit)
        return FAILED_I64;
    int32_t days = tqp_timestamp_date(timestamp);
    int64_t time = time_of_day(timestamp);
    switch (unit->field) {
    case UNIT_MONTHS: return timestamp_or_failure(truncate_to_months(days, (int32_t)unit->size), 0);
    case UNIT_DAYS: return timestamp_or_failure(unit->size == 1 ? days : monday_of_week(days), 0);
    case UNIT_MICROSECONDS: return timestamp_or_failure(days, time - time % unit->size);
    case UNIT_ISO_YEAR: break;
    }
    int64_t weeks_before = tqp_date_iso_week(days) - 1;
    return timestamp_or_failure(monday_of_week(days) - 7 * weeks_before, 0);
}
