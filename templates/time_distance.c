/* How far apart two timestamps are in the calendar's terms, and buckets of equal width. */

#include "templates/time_unit.h"

static CivilDate civil_of(int64_t timestamp)
{
    return civil_from_days(tqp_timestamp_date(timestamp));
}

static int64_t months_since_year_zero(int64_t timestamp)
{
    CivilDate date = civil_of(timestamp);
    return (int64_t)date.year * 12 + date.month - 1;
}

/* Years are grouped towards year 0, as date_trunc does. */
static int64_t month_group(int64_t timestamp, int64_t months)
{
    return months >= 12 ? civil_of(timestamp).year / (months / 12)
                        : months_since_year_zero(timestamp) / months;
}

static int64_t difference_or_failure(int64_t end, int64_t start)
{
    Int128 difference = (Int128)end - start;
    return magnitude_within(difference, INT64_MAX) ? (int64_t)difference : FAILED_I64;
}

/* As in DuckDB, weeks are the days between the two dates, in sevens. */
int64_t tqp_timestamp_boundaries(int32_t unit, int64_t start, int64_t end)
{
    int64_t size = time_unit_at(unit)->size;
    int32_t first_day = tqp_timestamp_date(start), last_day = tqp_timestamp_date(end);
    switch (time_unit_at(unit)->field) {
    case UNIT_MONTHS: return month_group(end, size) - month_group(start, size);
    case UNIT_DAYS: return (last_day - first_day) / size;
    case UNIT_ISO_YEAR: return tqp_date_iso_year(last_day) - tqp_date_iso_year(first_day);
    case UNIT_MICROSECONDS: break;
    }
    return difference_or_failure(floor_quotient(end, size), floor_quotient(start, size));
}

/* From 31 January, a month has passed on the last day of February. */
static int64_t whole_months(int64_t start, int64_t end)
{
    int64_t months = months_since_year_zero(end) - months_since_year_zero(start);
    Int128 interval = interval_pack((int32_t)months, 0, 0);
    int64_t reached = tqp_timestamp_add(start, &interval);
    return months - (reached == FAILED_I64 || reached > end);
}

int64_t tqp_timestamp_whole_units(int32_t unit, int64_t start, int64_t end)
{
    UnitField field = time_unit_at(unit)->field;
    int64_t size = time_unit_at(unit)->size;
    if (field == UNIT_MONTHS || field == UNIT_ISO_YEAR)
        return (start <= end ? whole_months(start, end) : -whole_months(end, start)) / size;
    int64_t span = difference_or_failure(end, start);
    return span == FAILED_I64 ? span
                              : span / (field == UNIT_DAYS ? size * MICROSECONDS_PER_DAY : size);
}

/* Subtracts field by field. A month that is borrowed has the days of the earlier date's. */
void tqp_timestamp_age(Int128 *result, int64_t left, int64_t right)
{
    int64_t start = left < right ? left : right, end = left < right ? right : left;
    CivilDate first = civil_of(start), last = civil_of(end);
    int64_t time = time_of_day(end) - time_of_day(start);
    int32_t days = last.day - first.day - (time < 0);
    int32_t months = (int32_t)(months_since_year_zero(end) - months_since_year_zero(start));
    months -= days < 0;
    days += days < 0 ? days_in_month(first.year, first.month) : 0;
    int32_t sign = left < right ? -1 : 1;
    *result = interval_pack(sign * months, sign * days, sign * time_of_day(time));
}

/* Only the month of the origin counts. */
static int64_t bucket_of_months(int64_t width, int64_t timestamp, int64_t origin)
{
    int64_t month = months_since_year_zero(timestamp);
    month -= floor_remainder(month - months_since_year_zero(origin), width);
    int32_t year = (int32_t)floor_quotient(month, 12);
    return timestamp_or_failure(days_from_civil(year, (int32_t)floor_remainder(month, 12) + 1, 1),
                                0);
}

static int64_t bucket_of_width(Int128 width, int64_t timestamp, int64_t origin)
{
    Int128 span;
    tqp_interval_span(&span, &width);
    if (span <= 0 || span > INT64_MAX)
        return FAILED_I64;
    if (interval_months(width) != 0)
        return width == interval_pack(interval_months(width), 0, 0)
                   ? bucket_of_months(interval_months(width), timestamp, origin)
                   : FAILED_I64;
    int64_t size = (int64_t)span;
    int64_t into = floor_remainder(timestamp, size) - floor_remainder(origin, size);
    return timestamp_or_failure(0, (Int128)timestamp - (into < 0 ? into + size : into));
}

int64_t tqp_timestamp_bucket(const Int128 *width, int64_t timestamp, int64_t origin,
                             const Int128 *shift)
{
    if (*shift == 0)
        return bucket_of_width(*width, timestamp, origin);
    int64_t moved = tqp_timestamp_subtract(timestamp, shift);
    int64_t start = moved == FAILED_I64 ? moved : bucket_of_width(*width, moved, origin);
    return start == FAILED_I64 ? start : tqp_timestamp_add(start, shift);
}
