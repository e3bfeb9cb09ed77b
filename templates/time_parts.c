/* The parts of dates, timestamps and intervals, and truncation to them. */

#include "templates/time_unit.h"

int32_t tqp_date_year(int32_t days)
{
    return civil_from_days(days).year;
}

int32_t tqp_date_decade(int32_t days)
{
    return tqp_date_year(days) / 10;
}

/* There is no century 0: the first starts with the year 1, and the one before it is -1. */
static int32_t ordinal_of_period(int32_t year, int32_t length)
{
    return year > 0 ? (year - 1) / length + 1 : year / length - 1;
}

int32_t tqp_date_century(int32_t days)
{
    return ordinal_of_period(tqp_date_year(days), 100);
}

int32_t tqp_date_millennium(int32_t days)
{
    return ordinal_of_period(tqp_date_year(days), 1000);
}

int32_t tqp_date_era(int32_t days)
{
    return tqp_date_year(days) > 0;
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

int32_t tqp_date_year_week(int32_t days)
{
    int32_t year = tqp_date_iso_year(days), week = tqp_date_iso_week(days);
    return 100 * year + (year > 0 ? week : -week);
}

int64_t tqp_date_end_of_month(int32_t days)
{
    CivilDate date = civil_from_days(days);
    return (int64_t)days - date.day + days_in_month(date.year, date.month);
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

int64_t tqp_timestamp_time(int64_t timestamp)
{
    return time_of_day(timestamp);
}

double tqp_timestamp_julian(int64_t timestamp)
{
    const int32_t julian_day_of_1970 = 2440588;
    return (double)time_of_day(timestamp) / (double)MICROSECONDS_PER_DAY +
           (tqp_timestamp_date(timestamp) + julian_day_of_1970);
}

int32_t tqp_interval_month_field(const Int128 *interval)
{
    return interval_months(*interval);
}

int32_t tqp_interval_day_field(const Int128 *interval)
{
    return interval_days(*interval);
}

int64_t tqp_interval_time_field(const Int128 *interval)
{
    return interval_microseconds(*interval);
}

/* A year has 365 days and a quarter, and any other month 30. */
double tqp_interval_seconds(const Int128 *interval)
{
    int64_t years = interval_months(*interval) / 12, months = interval_months(*interval) % 12;
    int64_t hours = 6 * years + 24 * (365 * years + DAYS_PER_INTERVAL_MONTH * months +
                                      interval_days(*interval));
    return (double)(3600 * hours) +
           (double)interval_microseconds(*interval) / (double)MICROSECONDS_PER_SECOND;
}

void tqp_interval_count(Int128 *result, const Int128 *interval, int64_t unit)
{
    unit = unit > 0 ? unit : 1;
    *result = (Int128)interval_whole_days(*interval) * (MICROSECONDS_PER_DAY / unit) +
              interval_microseconds(*interval) / unit;
}

int32_t tqp_time_unit_number(const Text *name)
{
    const TimeUnit *unit = time_unit_find(*name);
    return unit ? (int32_t)(unit - time_units) : -1;
}

/* As in DuckDB, decades, centuries and millennia round towards year 0. */
static int64_t truncate_to_months(int32_t days, int32_t months)
{
    CivilDate date = civil_from_days(days);
    if (months >= 12)
        return days_from_civil(date.year - date.year % (months / 12), 1, 1);
    return days_from_civil(date.year, date.month - (date.month - 1) % months, 1);
}

int64_t tqp_timestamp_truncate(int32_t unit_number, int64_t timestamp)
{
    const TimeUnit *unit = time_unit_at(unit_number);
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

void tqp_interval_truncate(Int128 *result, int32_t unit_number, const Int128 *interval)
{
    const TimeUnit *unit = time_unit_at(unit_number);
    int32_t months = interval_months(*interval), days = interval_days(*interval);
    int64_t time = interval_microseconds(*interval);
    if (unit->field == UNIT_MICROSECONDS)
        *result = interval_pack(months, days, time - time % unit->size);
    else if (unit->field == UNIT_DAYS)
        *result = interval_pack(months, days - days % (int32_t)unit->size, 0);
    else
        *result = interval_pack(months - months % (int32_t)unit->size, 0, 0);
}
