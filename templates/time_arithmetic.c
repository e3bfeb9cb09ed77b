/* Making times, and arithmetic on them. It is done in integers too wide to
 * overflow, and only the result is checked. */

#include "templates/calendar.h"

/* A leap second is let through, into the next minute. */
int64_t tqp_time_make(int64_t hour, int64_t minute, double seconds)
{
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds <= 60.5))
        return FAILED_I64;
    Int128 fraction;
    tqp_double_to_decimal(&fraction, seconds - (int32_t)seconds, 6);
    return ((hour * 60 + minute) * 60 + (int32_t)seconds) * MICROSECONDS_PER_SECOND +
           (int64_t)fraction;
}

int64_t tqp_timestamp_make(int32_t days, int64_t time)
{
    return timestamp_or_failure(days, time);
}

int64_t tqp_timestamp_from_seconds(double seconds)
{
    Int128 microseconds;
    tqp_double_to_integer(&microseconds, seconds * 1e6);
    return timestamp_or_failure(0, microseconds);
}

/* A day that the new month lacks becomes its last. */
static inline int64_t add_months(int32_t days, int64_t months)
{
    if (months == 0)
        return days;
    CivilDate date = civil_from_days(days);
    int64_t since_january = date.month - 1 + months;
    int32_t year = date.year + (int32_t)floor_quotient(since_january, 12);
    int32_t month = (int32_t)floor_remainder(since_january, 12) + 1;
    int32_t last = days_in_month(year, month);
    return days_from_civil(year, month, date.day < last ? date.day : last);
}

static inline int64_t move_timestamp(int64_t timestamp, Int128 interval, int64_t direction)
{
    int64_t days = add_months(tqp_timestamp_date(timestamp), direction * interval_months(interval));
    Int128 time = time_of_day(timestamp) + (Int128)direction * interval_microseconds(interval);
    return timestamp_or_failure(days + direction * interval_days(interval), time);
}

int64_t tqp_timestamp_add(int64_t timestamp, const Int128 *interval)
{
    return move_timestamp(timestamp, *interval, 1);
}

int64_t tqp_timestamp_subtract(int64_t timestamp, const Int128 *interval)
{
    return move_timestamp(timestamp, *interval, -1);
}

void tqp_timestamp_difference(Int128 *result, int64_t left, int64_t right)
{
    Int128 exact = (Int128)left - right;
    int64_t span = (int64_t)exact;
    int32_t days = (int32_t)(span / MICROSECONDS_PER_DAY);
    *result = span == exact ? interval_pack(0, days, span % MICROSECONDS_PER_DAY) : FAILED_I128;
}

static inline Int128 add_multiple(Int128 base, Int128 interval, Int128 factor)
{
    return interval_or_failure(interval_months(base) + factor * interval_months(interval),
                               interval_days(base) + factor * interval_days(interval),
                               interval_microseconds(base) +
                                   factor * interval_microseconds(interval));
}

void tqp_interval_add(Int128 *result, const Int128 *left, const Int128 *right)
{
    *result = add_multiple(*left, *right, 1);
}

void tqp_interval_subtract(Int128 *result, const Int128 *left, const Int128 *right)
{
    *result = add_multiple(*left, *right, -1);
}

void tqp_interval_negate(Int128 *result, const Int128 *interval)
{
    *result = add_multiple(0, *interval, -1);
}

void tqp_interval_multiply(Int128 *result, const Int128 *interval, int64_t factor)
{
    *result = add_multiple(0, *interval, factor);
}

static bool fits_32_bits(double value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

/* To the nearest millionth, so that a third of a month is ten days and not a little less. */
static double round_to_millionths(double value)
{
    Int128 millionths;
    tqp_double_to_integer(&millionths, value * 1e6);
    return (double)(int64_t)millionths / 1e6;
}

/* The fraction of a month spills into days, and that of a day into the time. */
void tqp_interval_stretch(Int128 *result, const Int128 *interval, double factor)
{
    const double seconds_per_day = 86400;
    double months = interval_months(*interval) * factor, days = interval_days(*interval) * factor;
    double time = (double)interval_microseconds(*interval) * factor;
    *result = FAILED_I128;
    if (!fits_32_bits(months) || !fits_32_bits(days))
        return;
    double spilled_days = round_to_millionths((months - (int32_t)months) * DAYS_PER_INTERVAL_MONTH);
    double seconds = round_to_millionths(
        (days - (int32_t)days + spilled_days - (int32_t)spilled_days) * seconds_per_day);
    int32_t carried_days = (int32_t)(seconds / seconds_per_day);
    Int128 microseconds;
    tqp_double_to_integer(&microseconds, time + (seconds - carried_days * seconds_per_day) * 1e6);
    *result = interval_or_failure(
        (int32_t)months, (int64_t)days + (int32_t)spilled_days + carried_days, microseconds);
}

void tqp_interval_span(Int128 *result, const Int128 *interval)
{
    *result = (Int128)interval_whole_days(*interval) * MICROSECONDS_PER_DAY +
              interval_microseconds(*interval);
}

/* A rank is the span, followed by the months and the days, each made non-negative. */
enum { RANK_MONTH_BITS = 24, RANK_DAY_BITS = 30 };

void tqp_interval_rank(Int128 *result, const Int128 *interval)
{
    Uint128 months = (Uint128)interval_months(*interval) + (1U << (RANK_MONTH_BITS - 1));
    Uint128 days = (Uint128)interval_days(*interval) + (1U << (RANK_DAY_BITS - 1));
    Int128 span;
    tqp_interval_span(&span, interval);
    *result = months >> RANK_MONTH_BITS || days >> RANK_DAY_BITS
                  ? FAILED_I128
                  : (Int128)(((Uint128)span << RANK_MONTH_BITS | months) << RANK_DAY_BITS | days);
}

void tqp_interval_from_rank(Int128 *result, const Int128 *rank)
{
    int32_t days = (int32_t)(*rank & ((1 << RANK_DAY_BITS) - 1)) - (1 << (RANK_DAY_BITS - 1));
    int32_t months = (int32_t)(*rank >> RANK_DAY_BITS & ((1 << RANK_MONTH_BITS) - 1)) -
                     (1 << (RANK_MONTH_BITS - 1));
    Int128 whole_days = interval_pack(months, days, 0), span;
    tqp_interval_span(&span, &whole_days);
    *result =
        interval_pack(months, days, (int64_t)((*rank >> (RANK_MONTH_BITS + RANK_DAY_BITS)) - span));
}
