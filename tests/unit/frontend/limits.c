/* Long statements bind, and deep or exploding ones are refused. */

#include "tests/unit/frontend/fixture.h"

typedef struct {
    const char *start, *part, *middle, *closer;
    int count;
    const char *text;
} Repetition;

static void write_repetition(Arena *arena, void *context)
{
    Repetition *repetition = context;
    Writer writer = {.arena = arena};
    write_string(&writer, repetition->start);
    for (int number = 1; number <= repetition->count; number++) {
        for (const char *letter = repetition->part; *letter; letter++) {
            if (*letter == '#' || *letter == '@')
                write_integer(&writer, number - (*letter == '@'));
            else
                write_bytes(&writer, letter, 1);
        }
    }
    write_string(&writer, repetition->middle);
    for (int number = 1; number <= repetition->count; number++)
        write_string(&writer, repetition->closer);
    repetition->text = writer_string(&writer);
}

/* Repeats `part` and `closer`. In the part, # counts from 1 and @ from 0. */
static const char *repeat(Fixture *fixture, const char *start, const char *part, int count,
                          const char *middle, const char *closer)
{
    Repetition repetition = {start, part, middle, closer, count, NULL};
    assert_true(arena_try(&fixture->arena, &fixture->error, write_repetition, &repetition));
    return repetition.text;
}

static void expect_refusal(Fixture *fixture, const char *sql, const char *message)
{
    expect_error(fixture, sql, ERROR_UNSUPPORTED, NULL, message, "");
}

static void long_in_list_is_a_join(void **state)
{
    const Plan *filter =
        bind_sql(*state, repeat(*state, "FROM t WHERE a IN (0", ", #", 63, ")", ""))->query->plan;
    assert_true(expression_is_call(filter->expressions.items[0], FUNCTION_IN));

    filter = bind_sql(*state, repeat(*state, "FROM t WHERE a IN (0", ", #", 99999, ")", ""))
                 ->query->plan;
    assert_int_equal(filter->input->join, JOIN_MARK);
    assert_int_equal(filter->input->right->row_count, 100000);
}

static void long_chains_stay_shallow(void **state)
{
    const Plan *plan =
        bind_sql(*state, repeat(*state, "FROM t WHERE a = 0", " OR a = #", 4999, "", ""))
            ->query->plan;
    assert_int_equal(plan->expressions.items[0]->arguments.count, 5000);

    plan = bind_sql(*state, repeat(*state, "SELECT 0", " UNION ALL SELECT #", 4095, "", ""))
               ->query->plan;
    int unions = 0;
    for (; plan->kind == PLAN_UNION; plan = plan->input)
        unions++;
    assert_int_equal(unions, 12);
}

static void long_lists(void **state)
{
    const Query *query =
        bind_sql(*state, repeat(*state, "VALUES (0)", ", (#)", 99999, "", ""))->query;
    assert_int_equal(query->plan->row_count, 100000);
    query =
        bind_sql(*state, repeat(*state, "SELECT 0", ", a + # AS x#", 1999, " FROM t", ""))->query;
    assert_int_equal(query->outputs.count, 2000);
    expect_refusal(*state, repeat(*state, "SELECT 0", ", #", 10000, "", ""),
                   "more than 10000 columns are not supported");
}

static void deep_nesting(void **state)
{
    const char *message = "expressions, joins and subqueries nest more than 500 levels deep";
    bind_sql(*state, repeat(*state, "SELECT 0", " + 1", 499, "", ""));
    bind_sql(*state, repeat(*state, "", "SELECT * FROM (", 499, "SELECT 1", ")"));
    expect_refusal(*state, repeat(*state, "SELECT 0", " + 1", 500, "", ""), message);
    expect_refusal(*state, repeat(*state, "SELECT ", "(", 100000, "1", ")"), message);
    expect_refusal(*state, repeat(*state, "FROM t", ", t t#", 1000, "", ""), message);
    expect_refusal(
        *state,
        repeat(*state, "WITH w0 AS (SELECT 1)", ", w# AS (FROM w@)", 1000, " FROM w1000", ""),
        message);
    expect_refusal(*state, repeat(*state, "SELECT 0", ", (SELECT #)", 3000, "", ""),
                   "the plan is more than 2000 operators deep");
}

static void exponential_growth(void **state)
{
    const char *message =
        "expanding views, aliases and repeated operands adds more than 1000000 nodes";
    expect_refusal(*state, repeat(*state, "SELECT ", "nullif(", 60, "1", ", 0)"), message);
    expect_refusal(*state, repeat(*state, "SELECT 1 x0", ", x@ + x@ x#", 60, "", ""), message);
    const char *items =
        repeat(*state, "SELECT a x0", ", x@ + x@ x#", 60, " FROM t GROUP BY x0", "");
    expect_refusal(*state, repeat(*state, items, ", x#", 60, "", ""), message);
    expect_refusal(*state,
                   repeat(*state, "SELECT (WITH w0 AS (SELECT a)",
                          ", w# AS (SELECT x.a FROM w@ x, w@ y)", 60, " FROM w60) FROM t", ""),
                   message);
}

static void many_keys_in_grouping_sets(void **state)
{
    const char *start = "SELECT 1 FROM t GROUP BY ROLLUP (a";
    bind_sql(*state, repeat(*state, start, ", a + #", 49, ")", ""));
    expect_refusal(*state, repeat(*state, start, ", a + #", 50, ")", ""),
                   "more than 50 keys in grouping sets are not supported");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(long_in_list_is_a_join),
        TEST(long_chains_stay_shallow),
        TEST(long_lists),
        TEST(deep_nesting),
        TEST(exponential_growth),
        TEST(many_keys_in_grouping_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
