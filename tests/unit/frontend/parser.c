/* The text that the parser takes, and the tree that it prints. */

#include "tests/unit/frontend/fixture.h"

typedef struct {
    const char *text;
    size_t length;
    Script script;
    const char *tree; /* of the first statement */
} Parse;

static void run_parser(Arena *arena, void *context)
{
    Parse *work = context;
    work->script = parse_script(arena, work->text, work->length);
    if (work->script.count > 0)
        work->tree = ast_print(arena, work->script.items[0]);
}

static Parse parse(Fixture *fixture, const char *text, size_t length)
{
    Parse work = {.text = text, .length = length};
    arena_try(&fixture->arena, &fixture->error, run_parser, &work);
    return work;
}

static void prints_the_tree(void **state)
{
    const char *sql =
        "SELECT -a * 2 + 1 AS x FROM t LEFT JOIN u USING (a) WHERE NOT a = 1 OR c NOT LIKE 'it''s'";
    assert_string_equal(parse(*state, sql, strlen(sql)).tree, "select\n"
                                                              "  items\n"
                                                              "    as x\n"
                                                              "      operator +\n"
                                                              "        operator *\n"
                                                              "          operator -\n"
                                                              "            column a\n"
                                                              "          number 2\n"
                                                              "        number 1\n"
                                                              "  from\n"
                                                              "    join left\n"
                                                              "      table t\n"
                                                              "      table u\n"
                                                              "      using\n"
                                                              "        name a\n"
                                                              "  where\n"
                                                              "    logic OR\n"
                                                              "      logic NOT\n"
                                                              "        comparison =\n"
                                                              "          column a\n"
                                                              "          number 1\n"
                                                              "      like LIKE [negated]\n"
                                                              "        column c\n"
                                                              "        string \"it's\"\n");
}

static void prints_windows_and_groups(void **state)
{
    const char *sql = "SELECT lag(a IGNORE NULLS) OVER (w ROWS UNBOUNDED PRECEDING EXCLUDE TIES)"
                      " GROUP BY GROUPING SETS ((), ROLLUP (range, (row, rows)))";
    assert_string_equal(parse(*state, sql, strlen(sql)).tree,
                        "select\n"
                        "  items\n"
                        "    call lag [ignore nulls]\n"
                        "      column a\n"
                        "      over\n"
                        "        window\n"
                        "          extends\n"
                        "            name w\n"
                        "          frame [rows] [exclude ties]\n"
                        "            preceding\n"
                        "            current row\n"
                        "  group by\n"
                        "    grouping sets\n"
                        "      row\n"
                        "      rollup\n"
                        "        column range\n"
                        "        row\n"
                        "          column row\n"
                        "          column rows\n");
}

static void names_statements(void **state)
{
    const char *sql = "\xEF\xBB\xBF-- name: first\r\nSELECT 1;;\r\nSELECT -- name: "
                      "no\n2;\n--name:third :many\nSELECT 3";
    Script script = parse(*state, sql, strlen(sql)).script;
    assert_int_equal(script.count, 3);
    assert_string_equal(ast_statement_name(script.items[0]), "first");
    assert_null(ast_statement_name(script.items[1]));
    assert_string_equal(ast_statement_name(script.items[2]), "third");
}

static void takes_text_without_statements(void **state)
{
    assert_int_equal(parse(*state, "", 0).script.count, 0);
    assert_int_equal(parse(*state, "; /**/ --", 9).script.count, 0);
    assert_int_equal(((Fixture *)*state)->error.kind, ERROR_NONE);
}

static void checks_the_encoding(void **state)
{
    const Error *error = &((Fixture *)*state)->error;
    parse(*state, "SELECT 1\0", 9);
    assert_string_equal(error->message, "the SQL text contains a NUL byte");
    parse(*state, "SELECT '\xE2\x82'", 11);
    assert_string_equal(error->message, "the SQL text is not valid UTF-8 (byte 0xE2)");
    assert_int_equal(error->span.begin, 8);
}

static void keywords_as_names(void **state)
{
    const Query *query =
        bind_sql(*state, "SELECT first.order, year, \"a\"\"b\", größe FROM"
                         " (SELECT 1 AS order, 2 AS year, 3 \"a\"\"b\", 4 größe) first")
            ->query;
    assert_string_equal(query->output_names.items[0], "order");
    assert_string_equal(query->output_names.items[2], "a\"b");
    assert_string_equal(query->output_names.items[3], "größe");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(prints_the_tree),     TEST(names_statements),  TEST(takes_text_without_statements),
        TEST(checks_the_encoding), TEST(keywords_as_names), TEST(prints_windows_and_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
