/* The templates for dates, timestamps and intervals. Expected values are DuckDB's. */

#include "tests/unit/support/expect_call.h"

static Scalar date(const char *string)
{
    return parsed(CALL_parse_date, string);
}

static Scalar timestamp(const char *string)
{
    return parsed(CALL_parse_timestamp, string);
}

static Scalar interval(const char *string)
{
    return parsed(CALL_parse_interval, string);
}

static void counts_from_1970(void **state)
{
    (void)state;
    EXPECT("0", BIGINT, parse_date, text("1970-01-01"));
    EXPECT("11016", BIGINT, parse_date, text("2000-02-29"));
    EXPECT("-719528", BIGINT, parse_date, text("0001-01-01 (BC)"));
    EXPECT("2147483646", BIGINT, parse_date, text("5881580-07-10"));
    EXPECT("-500000", BIGINT, parse_timestamp, text("1969-12-31 23:59:59.5"));
    EXPECT("2024-02-29", DATE, date_make, integer(2024), integer(2), integer(29));
    EXPECT(FAILED, DATE, date_make, integer(1900), integer(2), integer(29));
    EXPECT("0001-01-01 (BC)", DATE, date_make, integer(0), integer(1), integer(1));
    EXPECT(FAILED, DATE, date_make, integer(2024), integer(13), integer(1));
    EXPECT(FAILED, DATE, date_make, integer(6000000), integer(1), integer(1));
}

static void takes_parts(void **state)
{
    (void)state;
    EXPECT("1999", INTEGER, date_year, date("1999-12-31"));
    EXPECT("2000", INTEGER, date_year, date("2000-01-01"));
    EXPECT("-43", INTEGER, date_year, date("0044-03-15 (BC)"));
    EXPECT("5881580", INTEGER, date_year, date("5881580-07-10"));
    EXPECT("-5877641", INTEGER, date_year, date("5877642-06-25 (BC)"));
    EXPECT("3", INTEGER, date_quarter, date("2024-09-30"));
    EXPECT("4", INTEGER, date_quarter, date("2024-10-01"));
    EXPECT("2", INTEGER, date_month, date("1900-02-28"));
    EXPECT("3", INTEGER, date_month, date("1900-03-01"));
    EXPECT("29", INTEGER, date_day, date("2000-02-29"));
    EXPECT("0", INTEGER, date_day_of_week, date("1969-12-28"));
    EXPECT("7", INTEGER, date_iso_day_of_week, date("1969-12-28"));
    EXPECT("366", INTEGER, date_day_of_year, date("2024-12-31"));
    EXPECT("53", INTEGER, date_iso_week, date("2021-01-03"));
    EXPECT("1", INTEGER, date_iso_week, date("2024-12-30"));
    EXPECT("2020", INTEGER, date_iso_year, date("2021-01-03"));
    EXPECT("2025", INTEGER, date_iso_year, date("2024-12-30"));
    EXPECT("1969-12-31", DATE, timestamp_date, timestamp("1969-12-31 23:58:57"));
    EXPECT("23:58:57.9", TIME, timestamp_time, timestamp("1969-12-31 23:58:57.9"));
}

static Scalar unit(const char *name)
{
    return call_info[CALL_time_unit_number].evaluate((Scalar[]){text(name)}, NULL);
}

static void truncates(void **state)
{
    (void)state;
    Scalar moment = timestamp("1965-08-19 13:47:29.123456");
    EXPECT("1000-01-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("millennium"), moment);
    EXPECT("1900-01-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("century"), moment);
    EXPECT("1960-01-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("decade"), moment);
    EXPECT("1965-01-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("YEAR"), moment);
    EXPECT("1965-01-04 00:00:00", TIMESTAMP, timestamp_truncate, unit("isoyear"), moment);
    EXPECT("1965-07-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("quarter"), moment);
    EXPECT("1965-08-01 00:00:00", TIMESTAMP, timestamp_truncate, unit("mons"), moment);
    EXPECT("1965-08-16 00:00:00", TIMESTAMP, timestamp_truncate, unit("week"), moment);
    EXPECT("1965-08-19 00:00:00", TIMESTAMP, timestamp_truncate, unit("day"), moment);
    EXPECT("1965-08-19 13:00:00", TIMESTAMP, timestamp_truncate, unit("hour"), moment);
    EXPECT("1965-08-19 13:47:00", TIMESTAMP, timestamp_truncate, unit("min"), moment);
    EXPECT("1965-08-19 13:47:29", TIMESTAMP, timestamp_truncate, unit("second"), moment);
    EXPECT("1965-08-19 13:47:29.123", TIMESTAMP, timestamp_truncate, unit("ms"), moment);
    EXPECT("-1", INTEGER, time_unit_number, text("fortnight"));
}

static void moves_timestamps(void **state)
{
    (void)state;
    EXPECT("2024-02-29 00:00:00", TIMESTAMP, timestamp_add, timestamp("2024-01-31"),
           interval("1 month"));
    EXPECT("2025-03-02 01:00:00", TIMESTAMP, timestamp_add, timestamp("2024-02-29"),
           interval("1 year 1 day 25:00:00"));
    EXPECT("0001-12-31 (BC) 23:59:59.999999", TIMESTAMP, timestamp_add, timestamp("0001-01-01"),
           interval("-1 us"));
    EXPECT(FAILED, TIMESTAMP, timestamp_add, timestamp("2024-01-01"), interval("300000 years"));
    EXPECT("2022-02-28 10:00:00", TIMESTAMP, timestamp_subtract, timestamp("2023-03-31 10:00:00"),
           interval("13 months"));
    EXPECT("-60 days -01:00:00", INTERVAL, timestamp_difference, timestamp("2020-01-01"),
           timestamp("2020-03-01 01:00:00"));
    EXPECT(FAILED, INTERVAL, timestamp_difference, timestamp("294000-01-01"),
           timestamp("200000-01-01 (BC)"));
}

static void combines_intervals(void **state)
{
    (void)state;
    EXPECT("1 year 1 month 30 days 25:00:00", INTERVAL, interval_add, interval("11 months 30 days"),
           interval("2 months 25 hours"));
    EXPECT(FAILED, INTERVAL, interval_add, interval("2147483647 days"), interval("1 day"));
    EXPECT("1 month -1 day -00:00:00.000001", INTERVAL, interval_subtract, interval("1 month"),
           interval("1 day 1 us"));
    EXPECT("-1 year 2 days", INTERVAL, interval_negate, interval("1 year -2 days"));
    EXPECT(FAILED, INTERVAL, interval_negate, interval("-2147483648 days"));
    EXPECT("-1 year -1 month -13 days -00:00:13", INTERVAL, interval_multiply,
           interval("1 month 1 day 1 s"), integer(-13));
    EXPECT(FAILED, INTERVAL, interval_multiply, interval("2 days"), integer(2000000000));
    EXPECT("2678400000001", HUGEINT, interval_span, interval("1 month 1 day 1 us"));
}

static void reads_dates(void **state)
{
    (void)state;
    EXPECT("2020-01-02", DATE, parse_date, text(" 2020-1-2 "));
    EXPECT("2020-01-02", DATE, parse_date, text("2020/01/02"));
    EXPECT(FAILED, DATE, parse_date, text("2020-01/02"));
    EXPECT(FAILED, DATE, parse_date, text("20200102"));
    EXPECT("0002-01-01 (BC)", DATE, parse_date, text("-0001-01-01"));
    EXPECT(FAILED, DATE, parse_date, text("0000-01-01 (BC)"));
    EXPECT("1970-01-01", DATE, parse_date, text("epoch"));
    EXPECT(FAILED, DATE, parse_date, text("2023-02-29"));
    EXPECT(FAILED, DATE, parse_date, text("2020-01-023"));
    EXPECT("2020-01-02", DATE, parse_date, text("2020-01-02 10:11:12"));
    EXPECT(FAILED, DATE, parse_date, text("5881580-07-11"));
    EXPECT(FAILED, DATE, parse_date, text(""));
    EXPECT(FAILED, DATE, parse_date, text("infinity"));
}

static void reads_timestamps(void **state)
{
    (void)state;
    EXPECT("2020-01-02 00:00:00", TIMESTAMP, parse_timestamp, text("2020-01-02"));
    EXPECT("2020-01-02 01:02:03", TIMESTAMP, parse_timestamp, text("2020-01-02T1:2:3"));
    EXPECT("2020-01-02 10:11:00", TIMESTAMP, parse_timestamp, text("2020-01-02 10:11"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("2020-01-02 10"));
    EXPECT("2020-01-03 00:00:00", TIMESTAMP, parse_timestamp, text("2020-01-02 24:00:00"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("2020-01-02 24:00:01"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("2020-01-02 10:11:60"));
    EXPECT("2020-01-02 10:11:12.123456", TIMESTAMP, parse_timestamp,
           text("2020-01-02 10:11:12.1234567Z"));
    EXPECT("2020-01-02 10:11:12", TIMESTAMP, parse_timestamp, text("2020-01-02 10:11:12+05:30"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("2020-01-02 10:11:12+5"));
    EXPECT("2020-01-02 10:11:12", TIMESTAMP, parse_timestamp, text("2020-01-02 10:11:12 UTC"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("2020-01-02 10:11:12x"));
    EXPECT("0001-01-01 (BC) 10:11:12", TIMESTAMP, parse_timestamp,
           text("0001-01-01 (BC) 10:11:12"));
    EXPECT("294247-01-10 04:00:54.775806", TIMESTAMP, parse_timestamp,
           text("294247-01-10 04:00:54.775806"));
    EXPECT(FAILED, TIMESTAMP, parse_timestamp, text("300000-01-01"));
}

static void reads_intervals(void **state)
{
    (void)state;
    EXPECT("1 year 2 months", INTERVAL, parse_interval, text("1 year 2 months"));
    EXPECT("3 days 04:05:06", INTERVAL, parse_interval, text("3 days 04:05:06"));
    EXPECT("-1 day", INTERVAL, parse_interval, text("@ 1 DAY ago"));
    EXPECT("14 days 03:04:05", INTERVAL, parse_interval, text("2w 3h 4m 5s"));
    EXPECT("1 year 6 months", INTERVAL, parse_interval, text("1.55 years"));
    EXPECT("4 months 15 days", INTERVAL, parse_interval, text("1.5 quarters"));
    EXPECT("-10 days -12:00:00", INTERVAL, parse_interval, text("-1.5 weeks"));
    EXPECT("00:00:00.000002", INTERVAL, parse_interval, text("1.5 us"));
    EXPECT("1 day -04:05:06.5", INTERVAL, parse_interval, text("1 day -04:05:06.5"));
    EXPECT("100:00:00", INTERVAL, parse_interval, text("100:00:00"));
    EXPECT("00:00:01.5", INTERVAL, parse_interval, text("1.5"));
    EXPECT("00:00:00", INTERVAL, parse_interval, text("0 days"));
    EXPECT("1110 years", INTERVAL, parse_interval, text("1 mil 1 c 1 dec"));
    EXPECT(FAILED, INTERVAL, parse_interval, text("2147483648 days"));
    EXPECT(FAILED, INTERVAL, parse_interval, text("1 dow"));
    EXPECT(FAILED, INTERVAL, parse_interval, text("1 day, 2 hours"));
    EXPECT(FAILED, INTERVAL, parse_interval, text(""));
    EXPECT("-178956969 years -11 months -2147483648 days -2562047788:00:54.775807", INTERVAL,
           parse_interval, text("-2147483639 mons -2147483648 d -9223372036854775807 us"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_from_1970),   cmocka_unit_test(takes_parts),
        cmocka_unit_test(truncates),          cmocka_unit_test(moves_timestamps),
        cmocka_unit_test(combines_intervals), cmocka_unit_test(reads_dates),
        cmocka_unit_test(reads_timestamps),   cmocka_unit_test(reads_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
