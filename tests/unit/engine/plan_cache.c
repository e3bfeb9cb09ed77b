/* When a connection runs a kept plan again, and when it must not. */

#include "engine/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TOTAL "SELECT sum(n) FROM t"

static const char *answer(tqp_connection *connection, tqp_script script)
{
    static char text[64];
    tqp_result *result;
    tqp_error error;
    if (tqp_execute(connection, &script, &result, &error) != TQP_OK)
        fail_msg("%s", error.text);
    const char *value = tqp_result_text(result, 0, 0, NULL);
    snprintf(text, sizeof text, "%s", value ? value : "NULL");
    tqp_result_release(result);
    return text;
}

static const char *run(tqp_connection *connection, const char *sql)
{
    return answer(connection, (tqp_script){.text = sql});
}

static int open_connection(void **state)
{
    if (tqp_connect(&(tqp_options){.threads = 2}, (tqp_connection **)state, NULL) != TQP_OK)
        return -1;
    run(*state, "SET cache = false; CREATE TABLE t AS SELECT i AS n FROM range(5) r(i)");
    return 0;
}

static int close_connection(void **state)
{
    tqp_close(*state);
    return 0;
}

static const PlanCache *plans(void **state)
{
    return &((tqp_connection *)*state)->engine->plans;
}

/* The first run keeps the plan, and the second uses it. */
static void assert_twice(void **state, const char *sql, const char *expected)
{
    assert_string_equal(run(*state, sql), expected);
    size_t count = plans(state)->count;
    const PlannedQuery *planned = plans(state)->entries[0].plan.planned;
    assert_string_equal(run(*state, sql), expected);
    assert_int_equal(plans(state)->count, count);
    assert_non_null(planned);
    assert_ptr_equal(plans(state)->entries[0].plan.planned, planned);
}

static void a_plan_outlives_its_text(void **state)
{
    const char *sql = "SELECT max('item ' || n) AS last FROM t";
    char *text = strdup(sql);
    run(*state, text);
    memset(text, '?', strlen(text));
    free(text);

    tqp_result *result;
    assert_int_equal(tqp_query(*state, sql, &result, NULL), TQP_OK);
    assert_int_equal(plans(state)->count, 1);
    assert_string_equal(tqp_result_column(result, 0)->name, "last");
    assert_string_equal(tqp_result_text(result, 0, 0, NULL), "item 4");
    tqp_result_release(result);
}

static void every_change_is_seen(void **state)
{
    static const struct {
        const char *change, *total;
    } steps[] = {
        {"INSERT INTO t VALUES (10000000000)", "10000000010"},
        {"UPDATE t SET n = NULL WHERE n = 4", "10000000006"},
        {"DELETE FROM t WHERE n > 2", "3"},
        {"CREATE OR REPLACE TABLE t AS SELECT 1.5 AS n", "1.5"},
        {"DROP TABLE t; CREATE MACRO f() AS 7 / 2; CREATE VIEW t AS SELECT f() AS n", "3.5"},
        {"CREATE OR REPLACE MACRO f() AS 9 / 2", "4.5"},
        {"SET integer_division = true", "4"},
    };
    assert_twice(state, TOTAL, "10");
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        run(*state, steps[index].change);
        assert_twice(state, TOTAL, steps[index].total);
        assert_int_equal(plans(state)->count, 1);
    }
    assert_int_equal(tqp_set(*state, "integer_division", "false", NULL), TQP_OK);
    assert_twice(state, TOTAL, "4.5");
    run(*state, "DROP VIEW t");
    assert_int_equal(tqp_query(*state, TOTAL, NULL, NULL), TQP_ERROR_QUERY);
}

static void parameters_are_told_apart(void **state)
{
    static const struct {
        tqp_parameter parameter;
        const char *text;
    } cases[] = {
        {{.type = TQP_TYPE_INTEGER, .integer = 1}, "1"},
        {{.type = TQP_TYPE_INTEGER, .integer = 2}, "2"},
        {{.type = TQP_TYPE_BOOLEAN, .integer = 1}, "true"},
        {{.type = TQP_TYPE_NULL}, "NULL"},
        {{.type = TQP_TYPE_DOUBLE, .real = 0.5}, "0.5"},
        {{.type = TQP_TYPE_DOUBLE, .real = 1.5}, "1.5"},
        {{.type = TQP_TYPE_INTERVAL, .days = 2}, "2 days"},
        {{.type = TQP_TYPE_INTERVAL, .months = 2}, "2 months"},
        {{.type = TQP_TYPE_TEXT, .text = "12", .length = 2}, "12"},
        {{.type = TQP_TYPE_TEXT, .text = "13", .length = 2}, "13"},
        {{.type = TQP_TYPE_DECIMAL, .text = "1.2", .length = 3}, "1.2"},
        {{.type = TQP_TYPE_DECIMAL, .text = "1.3", .length = 3}, "1.3"},
    };
    for (size_t index = 0; index < 2 * COUNT_OF(cases); index++) {
        size_t number = index % COUNT_OF(cases);
        tqp_script script = {"SELECT $1", .parameters = &cases[number].parameter,
                             .parameter_count = 1};
        assert_string_equal(answer(*state, script), cases[number].text);
    }
    assert_int_equal(plans(state)->count, COUNT_OF(cases));
}

static void the_clock_and_failures_are_not_kept(void **state)
{
    run(*state, "SELECT now()");
    run(*state, "SELECT count(*) FROM t WHERE n < year(current_date)");
    assert_int_equal(tqp_query(*state, "SELECT ('x' || n)::INT FROM t", NULL, NULL),
                     TQP_ERROR_DATA);
    assert_int_equal(plans(state)->count, 0);
}

static bool change_the_table(void *connection, tqp_result *result)
{
    (void)result;
    run(connection, "INSERT INTO t VALUES (1000000)");
    return true;
}

static void a_change_from_the_callback_is_seen(void **state)
{
    tqp_script script = {TOTAL, .on_result = change_the_table, .context = *state};
    assert_string_equal(answer(*state, script), "10");
    assert_twice(state, TOTAL, "1000010");
}

static void the_least_recently_used_go_first(void **state)
{
    run(*state, TOTAL);
    const PlannedQuery *planned = plans(state)->entries[0].plan.planned;
    for (int number = 0; number < 2 * KEPT_PLAN_LIMIT; number++) {
        char sql[32];
        snprintf(sql, sizeof sql, "SELECT 1 -- %d", number);
        run(*state, sql);
        run(*state, TOTAL);
        assert_ptr_equal(plans(state)->entries[0].plan.planned, planned);
    }
    assert_int_equal(plans(state)->count, KEPT_PLAN_LIMIT);
}

static void memory_is_bounded(void **state)
{
    size_t length = KEPT_PLAN_BYTE_LIMIT;
    char *sql = malloc(length);
    memset(sql, ' ', length);
    memcpy(sql, TOTAL, sizeof TOTAL - 1);
    for (size_t extra = 0; extra < 5; extra++)
        answer(*state, (tqp_script){.text = sql, .length = length / 8 + extra});
    size_t count = plans(state)->count;
    assert_in_range(count, 1, 4);
    assert_in_range(plans(state)->bytes, 1, KEPT_PLAN_BYTE_LIMIT);
    assert_string_equal(answer(*state, (tqp_script){.text = sql, .length = length}), "10");
    assert_int_equal(plans(state)->count, count);
    free(sql);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_connection, close_connection)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_plan_outlives_its_text),
        TEST(every_change_is_seen),
        TEST(parameters_are_told_apart),
        TEST(the_clock_and_failures_are_not_kept),
        TEST(a_change_from_the_callback_is_seen),
        TEST(the_least_recently_used_go_first),
        TEST(memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
