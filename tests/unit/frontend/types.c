/* The types and names of results. The expected values are those of DuckDB 1.5.1. */

#include "tests/unit/frontend/fixture.h"

static void literals(void **state)
{
    expect_type(*state, "1", "INTEGER");
    expect_type(*state, "2147483648", "BIGINT");
    expect_type(*state, "-2147483648", "BIGINT");
    expect_type(*state, "-9223372036854775808", "BIGINT");
    expect_type(*state, "9223372036854775808", "HUGEINT");
    expect_type(*state, "0.06", "DECIMAL(3,2)");
    expect_type(*state, ".5", "DECIMAL(1,1)");
    expect_type(*state, "1e3", "DOUBLE");
    expect_type(*state, "1_000", "INTEGER");
    expect_type(*state, "1.234567890123456789012345678901234567890", "DOUBLE");
    expect_type(*state, "NULL", "INTEGER");
    expect_type(*state, "TRUE", "BOOLEAN");
    expect_type(*state, "'x'", "VARCHAR");
    expect_type(*state, "DATE '2020-01-01'", "DATE");
    expect_type(*state, "INTERVAL 3 DAY", "INTERVAL");
    expect_type(*state, "INTERVAL '1 month'", "INTERVAL");
}

static void integer_literals_yield(void **state)
{
    expect_type(*state, "tiny + 1", "TINYINT");
    expect_type(*state, "tiny + 1000", "INTEGER");
    expect_type(*state, "tiny + 1::INTEGER", "INTEGER");
    expect_type(*state, "tiny + (1 + 1)", "INTEGER");
    expect_type(*state, "coalesce(1, tiny)", "TINYINT");
    expect_type(*state, "CASE WHEN flag THEN tiny ELSE 1 END", "TINYINT");
}

static void decimal_arithmetic(void **state)
{
    expect_type(*state, "money + money", "DECIMAL(16,2)");
    expect_type(*state, "money + big", "DECIMAL(22,2)");
    expect_type(*state, "money * money", "DECIMAL(18,4)");
    expect_type(*state, "money * (1 - money) * (1 + money)", "DECIMAL(18,6)");
    expect_type(*state, "money * big", "DECIMAL(34,2)");
    expect_type(*state, "wide * wide", "DECIMAL(38,20)");
    expect_type(*state, "money % 2", "DECIMAL(15,2)");
    expect_type(*state, "wide % huge", "DOUBLE");
    expect_type(*state, "money / 2", "DOUBLE");
    expect_type(*state, "-money", "DECIMAL(15,2)");
    expect_type(*state, "money + single", "FLOAT");
}

static void division(void **state)
{
    expect_type(*state, "whole / whole", "DOUBLE");
    expect_type(*state, "whole // 2", "INTEGER");
    expect_type(*state, "money // 2", "DOUBLE");
    expect_type(*state, "single / whole", "FLOAT");
    expect_type(*state, "single / real_number", "DOUBLE");
}

static void common_types(void **state)
{
    expect_type(*state, "coalesce(money, big)", "DECIMAL(21,2)");
    expect_type(*state, "coalesce(wide, 1::DECIMAL(38,0))", "DECIMAL(38,0)");
    expect_type(*state, "coalesce(wide, huge)", "DECIMAL(38,10)");
    expect_type(*state, "coalesce(whole, '1')", "INTEGER");
    expect_type(*state, "greatest(day, moment)", "TIMESTAMP");
    expect_type(*state, "nullif(whole, 1.5)", "INTEGER");
    expect_type(*state, "if(flag, 1, 2.5)", "DECIMAL(11,1)");
}

static void functions(void **state)
{
    expect_type(*state, "round(money, 1)", "DECIMAL(15,1)");
    expect_type(*state, "round(money, -1)", "DECIMAL(15,0)");
    expect_type(*state, "round(whole, -2)", "INTEGER");
    expect_type(*state, "round(single)", "FLOAT");
    expect_type(*state, "floor(money)", "DECIMAL(15,0)");
    expect_type(*state, "ceiling(whole)", "DOUBLE");
    expect_type(*state, "whole || words", "VARCHAR");
    expect_type(*state, "concat(whole, NULL, day)", "VARCHAR");
    expect_type(*state, "substring(words FROM 2)", "VARCHAR");
    expect_type(*state, "position('a' IN words)", "BIGINT");
    expect_type(*state, "TRIM(LEADING 'x' FROM words)", "VARCHAR");
}

static void dates(void **state)
{
    expect_type(*state, "day + 1", "DATE");
    expect_type(*state, "1 + day", "DATE");
    expect_type(*state, "day - day", "BIGINT");
    expect_type(*state, "day - moment", "INTERVAL");
    expect_type(*state, "day + span", "TIMESTAMP");
    expect_type(*state, "2 * span", "INTERVAL");
    expect_type(*state, "moment + '1 day'", "TIMESTAMP");
    expect_type(*state, "EXTRACT(YEAR FROM moment)", "BIGINT");
    expect_type(*state, "date_part('dow', day)", "BIGINT");
    expect_type(*state, "hour(day)", "BIGINT");
    expect_type(*state, "INTERVAL (money) SECOND", "INTERVAL");
}

static void aggregates(void **state)
{
    expect_type(*state, "count(*)", "BIGINT");
    expect_type(*state, "sum(tiny)", "HUGEINT");
    expect_type(*state, "sum(flag)", "HUGEINT");
    expect_type(*state, "sum(money)", "DECIMAL(38,2)");
    expect_type(*state, "sum(single)", "DOUBLE");
    expect_type(*state, "avg(money)", "DOUBLE");
    expect_type(*state, "min(words)", "VARCHAR");
    expect_type(*state, "max(NULL)", "INTEGER");
    expect_type(*state, "any_value(day)", "DATE");
}

static void column_names(void **state)
{
    expect_name(*state, "WHOLE", "whole");
    expect_name(*state, "kinds.big", "big");
    expect_name(*state, "1 AS \"Order\"", "Order");
    expect_name(*state, "count(*)", "count_star()");
    expect_name(*state, "sum(DISTINCT whole) FILTER (WHERE flag)",
                "sum(DISTINCT whole) FILTER (WHERE flag)");
    expect_name(*state, "-whole * (big + 1)", "(-(whole) * (big + 1))");
    expect_name(*state, "whole <> 1 OR NOT flag", "((whole != 1) OR (NOT flag))");
    expect_name(*state, "words NOT LIKE 'it''s'", "(words !~~ 'it''s')");
    expect_name(*state, "whole NOT IN (1, 2)", "(whole NOT IN (1, 2))");
    expect_name(*state, "whole BETWEEN 1 AND 2", "(whole BETWEEN 1 AND 2)");
    expect_name(*state, "whole IS NOT NULL", "(whole IS NOT NULL)");
    expect_name(*state, "whole::TEXT", "CAST(whole AS VARCHAR)");
    expect_name(*state, "CASE whole WHEN 1 THEN 2 END",
                "CASE  WHEN ((whole = 1)) THEN (2) ELSE NULL END");
    expect_name(*state, "EXTRACT(YEAR FROM moment)", "main.date_part('year', moment)");
}

static void integer_division(void **state)
{
    Fixture *fixture = *state;
    fixture->environment.integer_division = true;
    expect_type(fixture, "whole / 2", "INTEGER");
    expect_type(fixture, "money / 2", "DOUBLE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(literals),
        TEST(integer_literals_yield),
        TEST(decimal_arithmetic),
        TEST(division),
        TEST(common_types),
        TEST(functions),
        TEST(dates),
        TEST(aggregates),
        TEST(column_names),
        TEST(integer_division),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
