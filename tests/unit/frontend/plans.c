/* The shapes of the plans that the binder promises to the passes. */

#include "tests/unit/frontend/fixture.h"

static void plain_columns_pass_through(void **state)
{
    expect_plan(
        *state,
        "SELECT c, a + 1 AS next FROM t WHERE b BETWEEN 1 AND 2 ORDER BY next DESC NULLS FIRST",
        "output c, next\n"
        "  sort next descending nulls first\n"
        "    compute next := a + 1\n"
        "      filter b >= CAST(1 AS DECIMAL(15,2)), b <= CAST(2 AS DECIMAL(15,2))\n"
        "        scan t: a, b, c\n");
}

static void grouping(void **state)
{
    expect_plan(
        *state,
        "SELECT a + 1 AS k, sum(b) * 2 AS s FROM t GROUP BY k HAVING s > 0 ORDER BY count(*), 1",
        "output k, s\n"
        "  sort count, k\n"
        "    compute s := sum * CAST(2 AS DECIMAL(38,0))\n"
        "      filter (sum * CAST(2 AS DECIMAL(38,0))) > CAST(0 AS DECIMAL(38,2))\n"
        "        aggregate sum := sum(b), count := count(*) by k := a + 1\n"
        "          scan t: a, b, c\n");
    expect_plan(*state, "SELECT c, count(DISTINCT a) AS n FROM t GROUP BY ALL",
                "output c, count\n"
                "  aggregate count := count(DISTINCT a) by c := c_2\n"
                "    scan t: a, b, c_2\n");
    expect_plan(*state, "SELECT DISTINCT c FROM t ORDER BY c",
                "output c\n"
                "  sort c\n"
                "    aggregate by c := c_2\n"
                "      scan t: a, b, c_2\n");
}

static void marks(void **state)
{
    expect_plan(*state, "SELECT c FROM t WHERE NOT EXISTS (SELECT * FROM u WHERE u.a = t.a)",
                "output c\n"
                "  filter NOT(mark)\n"
                "    join mark mark\n"
                "      scan t: a, b, c\n"
                "      filter a_2 = a\n"
                "        scan u: a_2, d\n");
    expect_plan(*state, "SELECT c FROM t WHERE a > ALL (SELECT a FROM u)",
                "output c\n"
                "  filter NOT(mark)\n"
                "    join mark mark := any (a <= a_2)\n"
                "      scan t: a, b, c\n"
                "      scan u: a_2, d\n");
}

static void scalar_subqueries(void **state)
{
    expect_plan(*state, "SELECT (SELECT max(d) FROM u WHERE u.a = t.a) AS last FROM t GROUP BY a",
                "output max\n"
                "  join inner\n"
                "    aggregate by a := a_2\n"
                "      scan t: a_2, b, c\n"
                "    aggregate max := max(d)\n"
                "      filter a_3 = a\n"
                "        scan u: a_3, d\n");
    expect_plan(*state, "SELECT (SELECT d FROM u) AS day",
                "output day\n"
                "  compute day := ONLY_ROW(count, d)\n"
                "    join inner\n"
                "      values ()\n"
                "      aggregate count := count(*), d := any_value(d_2)\n"
                "        scan u: a, d_2\n");
    expect_plan(*state, "SELECT (SELECT sum(t.a)) AS total FROM t",
                "output sum_t_a\n"
                "  join inner\n"
                "    aggregate sum := sum(a)\n"
                "      scan t: a, b, c\n"
                "    compute sum_t_a := sum\n"
                "      values ()\n");
}

static void joins(void **state)
{
    expect_plan(*state, "SELECT * FROM t RIGHT JOIN u USING (a)",
                "output a, b, c, d\n"
                "  join left on a_2 = a\n"
                "    scan u: a, d\n"
                "    scan t: a_2, b, c\n");
    expect_plan(*state, "SELECT a FROM t NATURAL FULL JOIN u",
                "output a\n"
                "  compute a := coalesce(a_2, a_3)\n"
                "    join full on a_2 = a_3\n"
                "      scan t: a_2, b, c\n"
                "      scan u: a_3, d\n");
    expect_plan(*state, "SELECT * FROM t ANTI JOIN u ON t.a = u.a",
                "output a, b, c\n"
                "  join anti on a = a_2\n"
                "    scan t: a, b, c\n"
                "    scan u: a_2, d\n");
    expect_plan(*state, "SELECT x FROM t LEFT JOIN LATERAL (SELECT t.a AS x) ON TRUE",
                "output x\n"
                "  join left on true\n"
                "    scan t: a, b, c\n"
                "    compute x := a\n"
                "      values ()\n");
    expect_plan(*state,
                "SELECT c FROM t LEFT JOIN u ON u.a IN (SELECT whole FROM (VALUES (1)) v(whole))",
                "output c\n"
                "  join left on mark\n"
                "    scan t: a, b, c\n"
                "    join mark mark := any (a_2 = col0)\n"
                "      scan u: a_2, d\n"
                "      values col0 (1)\n");
}

static void common_tables(void **state)
{
    expect_plan(*state, "WITH w AS (SELECT a FROM u), unused AS (SELECT 1) SELECT * FROM w, w AS v",
                "shared w\n"
                "  scan u: a, d\n"
                "output a_2, a_3\n"
                "  join inner\n"
                "    read w: a_2 := a\n"
                "    read w: a_3 := a\n");
    expect_plan(*state,
                "SELECT (WITH w AS (SELECT t.a AS x) SELECT max(w.x) FROM w, w AS v) AS m FROM t",
                "output max\n"
                "  join inner\n"
                "    scan t: a, b, c\n"
                "    aggregate max := max(x)\n"
                "      join inner\n"
                "        compute x := a\n"
                "          values ()\n"
                "        compute x_2 := a\n"
                "          values ()\n");
}

static void set_operations(void **state)
{
    expect_plan(*state, "SELECT NULL AS x UNION ALL SELECT d FROM u",
                "output x\n"
                "  union x := NULL | d\n"
                "    values ()\n"
                "    scan u: a, d\n");
    expect_plan(*state, "SELECT a FROM t EXCEPT SELECT a FROM u",
                "output a\n"
                "  join anti on a IS NOT DISTINCT FROM a_2\n"
                "    aggregate by a := a_3\n"
                "      scan t: a_3, b, c\n"
                "    scan u: a_2, d\n");
}

static void insertion(void **state)
{
    expect_plan(
        *state, "INSERT INTO t (c, a) VALUES (1, '2'), ('x', NULL)",
        "output col1, b, col0\n"
        "  compute b := NULL\n"
        "    values col0, col1 (CAST(1 AS VARCHAR), CAST(\"2\" AS INTEGER)) (\"x\", NULL)\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(plain_columns_pass_through),
        TEST(grouping),
        TEST(marks),
        TEST(scalar_subqueries),
        TEST(joins),
        TEST(common_tables),
        TEST(set_operations),
        TEST(insertion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
