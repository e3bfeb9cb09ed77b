/* What text alone tells the compiler: the types of parameters, and the ranges of CHECKs. */

#include "tests/unit/frontend/fixture.h"

static void list_parameters(Arena *arena, void *context)
{
    Fixture *fixture = context;
    Script script = parse_script(arena, fixture->sql, strlen(fixture->sql));
    DeclaredParameters parameters = ast_parameters(arena, script.items[0]);
    Writer writer = {.arena = arena};
    FOR_EACH (parameter, parameters)
        write_format(&writer, "$%s %s; ", parameter.name,
                     parameter.type.kind == TYPE_NULL ? "untyped" : type_name(parameter.type).text);
    fixture->plan = writer_string(&writer);
}

static void expect_parameters(Fixture *fixture, const char *sql, const char *expected)
{
    fixture->sql = sql;
    assert_true(arena_try(&fixture->arena, &fixture->error, list_parameters, fixture));
    assert_string_equal(fixture->plan, expected);
}

static void parameters_take_their_first_cast(void **state)
{
    expect_parameters(*state, "SELECT 1", "");
    expect_parameters(*state,
                      "SELECT $a + CAST($b AS DECIMAL(9,2)), $A::DATE, $a::TEXT, ($c + 1)::INT",
                      "$a DATE; $b DECIMAL(9,2); $c untyped; ");
    expect_parameters(*state, "SELECT $x::INT IN (SELECT ?::BIGINT) LIMIT $y::INT",
                      "$x INTEGER; $1 BIGINT; $y INTEGER; ");
}

static void derive(Arena *arena, void *context)
{
    Fixture *fixture = context;
    derive_ranges(arena, &fixture->environment, fixture->statement->definition,
                  &LAST(fixture->entries)->table);
}

static SourceColumn checked_column(Fixture *fixture, const char *type, const char *condition)
{
    char sql[200];
    snprintf(sql, sizeof sql, "CREATE TABLE n (x %s, y INT, CHECK (%s))", type, condition);
    bind_sql(fixture, sql);
    assert_true(arena_try(&fixture->arena, &fixture->error, derive, fixture));
    return LAST(fixture->entries)->table.columns[0];
}

static void checks_imply_ranges(void **state)
{
    static const struct {
        const char *type, *condition;
        int64_t minimum, maximum;
    } cases[] = {
        {"INT", "x BETWEEN -3 AND 9", -3, 9},
        {"INT", "0 < x AND y < 2 AND 10 > x", 1, 9},
        {"INT", "x > -2.5 AND x <= 7.9", -2, 7},
        {"INT", "x >= -2.5 AND x < 7.1", -2, 7},
        {"TINYINT", "x >= 0 AND x < 1000", 0, 127},
        {"INT", "x IN (4, 1, 2) OR x = 8 OR x IS NULL", 1, 8},
        {"INT", "x BETWEEN 1 AND NULL", 1, INT32_MAX},
        {"DECIMAL(9,2)", "x > 0 AND x <= 12.345", 1, 1234},
        {"DATE", "x >= '1970-01-03' AND x < TIMESTAMP '1970-01-10 12:00:00'", 2, 9},
        {"TIMESTAMP", "x BETWEEN DATE '1970-01-02' AND '1970-01-02 00:00:01'", 86400000000,
         86401000000},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        SourceColumn column = checked_column(*state, cases[index].type, cases[index].condition);
        assert_true(column.checked);
        assert_int_equal((int64_t)column.allowed.minimum, cases[index].minimum);
        assert_int_equal((int64_t)column.allowed.maximum, cases[index].maximum);
    }
}

static void other_checks_imply_none(void **state)
{
    static const char *const conditions[] = {
        "x IN (1, NULL)", "x IN (1, y)", "x < 5 OR y < 5",  "x NOT BETWEEN 1 AND 2",     "x <> 3",
        "x < y",          "x + 1 < 5",   "x < 0 AND x > 0", "x::DECIMAL(4,0)::REAL < 1",
    };
    for (size_t index = 0; index < COUNT_OF(conditions); index++)
        assert_false(checked_column(*state, "INT", conditions[index]).checked);
    assert_false(checked_column(*state, "DECIMAL(9,2)", "x::INT <= 1").checked);
    assert_false(checked_column(*state, "DOUBLE", "x > 0").checked);
}

static void checks_are_bound_when_declared(void **state)
{
    expect_error(*state, "CREATE TABLE n (x INT CHECK (x < $1))", ERROR_QUERY, "$1",
                 "a CHECK constraint cannot have parameters", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parameters_take_their_first_cast),
        TEST(checks_imply_ranges),
        TEST(other_checks_imply_none),
        TEST(checks_are_bound_when_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
