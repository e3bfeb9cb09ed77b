/* The proleptic Gregorian calendar, in which year 0 is 1 BC, and the clock.
 *
 * Both conversions start the year in March, which puts the leap day last, and
 * rest on the calendar repeating every era of 400 years. */
#pragma once

#include "templates/interval.h"
#include "templates/scanner.h"

#define MICROSECONDS_PER_MILLISECOND INT64_C(1000)
#define MICROSECONDS_PER_SECOND INT64_C(1000000)
#define MICROSECONDS_PER_MINUTE (60 * MICROSECONDS_PER_SECOND)
#define MICROSECONDS_PER_HOUR (60 * MICROSECONDS_PER_MINUTE)
/* Monday, 2000-01-03, from which time_bucket counts unless it is told otherwise. */
#define BUCKET_ORIGIN (10959 * MICROSECONDS_PER_DAY)

enum {
    DAYS_PER_ERA = 146097,
    DAYS_PER_FOUR_YEARS = 1461,
    DAYS_PER_INTERVAL_MONTH = 30,
    DAYS_FROM_MARCH_0_TO_1970 = 719468,
};

typedef struct {
    int32_t year, month, day;
} CivilDate;

static inline int64_t floor_quotient(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_remainder(int64_t value, int64_t divisor)
{
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

/* Has no branches and no step wider than 32 bits, so that a loop over dates vectorises. */
static inline CivilDate civil_from_days(int32_t days)
{
    const uint32_t bias = (uint32_t)1 << 31;
    uint32_t biased = (uint32_t)days + bias;
    int32_t era = (int32_t)(biased / DAYS_PER_ERA) - (int32_t)(bias / DAYS_PER_ERA);
    uint32_t since_era = biased % DAYS_PER_ERA + (DAYS_FROM_MARCH_0_TO_1970 - bias % DAYS_PER_ERA);

    /* Counted in quarters of a day, every century has the same length, as has every year. */
    uint32_t quarters = 4 * since_era + 3;
    uint32_t century = quarters / DAYS_PER_ERA;
    uint32_t in_century = quarters % DAYS_PER_ERA | 3;
    uint32_t year = 100 * century + in_century / DAYS_PER_FOUR_YEARS;
    uint32_t since_march = in_century % DAYS_PER_FOUR_YEARS / 4;

    /* From March on, every five months take 153 days. */
    uint32_t month = (5 * since_march + 2) / 153;
    bool next_year = since_march >= 306;
    CivilDate date = {400 * era + (int32_t)year + next_year, (int32_t)month + (next_year ? -9 : 3),
                      (int32_t)(since_march - (153 * month + 2) / 5 + 1)};
    return date;
}

static inline int64_t days_from_civil(int32_t year, int32_t month, int32_t day)
{
    int64_t march_year = (int64_t)year - (month <= 2);
    int64_t in_era = floor_remainder(march_year, 400);
    int32_t since_march = (153 * (month + (month <= 2 ? 9 : -3)) + 2) / 5 + day - 1;
    return floor_quotient(march_year, 400) * DAYS_PER_ERA + in_era * 365 + in_era / 4 -
           in_era / 100 + since_march - DAYS_FROM_MARCH_0_TO_1970;
}

static inline int32_t days_in_month(int32_t year, int32_t month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return 30 + ((month + month / 8) & 1);
}

static inline bool magnitude_within(Int128 value, int64_t limit)
{
    return value >= -limit && value <= limit;
}

static inline int64_t time_of_day(int64_t timestamp)
{
    return floor_remainder(timestamp, MICROSECONDS_PER_DAY);
}

static inline int64_t timestamp_or_failure(int64_t days, Int128 microseconds)
{
    Int128 timestamp = (Int128)days * MICROSECONDS_PER_DAY + microseconds;
    return magnitude_within(timestamp, TIMESTAMP_LIMIT) ? (int64_t)timestamp : FAILED_I64;
}

/* Its months and days, in days. */
static inline int64_t interval_whole_days(Int128 interval)
{
    return (int64_t)interval_months(interval) * DAYS_PER_INTERVAL_MONTH + interval_days(interval);
}

static inline Int128 interval_or_failure(Int128 months, Int128 days, Int128 microseconds)
{
    if (months != (int32_t)months || days != (int32_t)days ||
        !magnitude_within(microseconds, INT64_MAX))
        return FAILED_I128;
    return interval_pack((int32_t)months, (int32_t)days, (int64_t)microseconds);
}
