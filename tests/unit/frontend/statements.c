/* Statements other than queries, and what the binder asks of its environment. */

#include "tests/unit/frontend/fixture.h"

static void create_table(void **state)
{
    Statement *table =
        bind_sql(*state, "CREATE TABLE IF NOT EXISTS n (x INT, y NUMERIC NOT NULL UNIQUE,"
                         " z TEXT NULL, CONSTRAINT k PRIMARY KEY (Y, x))");
    assert_int_equal(table->kind, STATEMENT_CREATE_TABLE);
    assert_true(table->if_needed && !table->or_replace);
    assert_true(type_equal(table->columns.items[1].type, type_decimal(18, 3)));
    assert_true(table->columns.items[0].not_null);
    assert_false(table->columns.items[2].not_null);
    assert_int_equal(table->unique_keys.count, 2);
    assert_int_equal(table->unique_keys.items[1].count, 2);
    assert_memory_equal(table->unique_keys.items[1].items, ((int[]){1, 0}), 2 * sizeof(int));
}

static void create_table_as(void **state)
{
    Statement *table = bind_sql(*state, "CREATE TABLE n (x) AS SELECT NULL, c, c FROM t");
    assert_string_equal(table->columns.items[0].name, "x");
    assert_int_equal(table->columns.items[0].type.kind, TYPE_INTEGER);
    assert_string_equal(table->columns.items[2].name, "c_1");
    assert_ptr_equal(table->query->outputs.items[1], table->query->outputs.items[2]);
}

static void views_lie_at_their_name(void **state)
{
    Statement *view = bind_sql(*state, "  CREATE VIEW v (x) AS SELECT a + 1 FROM t ; ");
    assert_string_equal(view->definition, "CREATE VIEW v (x) AS SELECT a + 1 FROM t");
    const Query *query = bind_sql(*state, "FROM v")->query;
    assert_string_equal(query->output_names.items[0], "x");
    assert_int_equal(query->plan->expressions.items[0]->span.begin, 5);
    assert_int_equal(query->plan->expressions.items[0]->span.end, 6);
}

static void drop_and_set(void **state)
{
    Statement *drop = bind_sql(*state, "DROP VIEW IF EXISTS gone");
    assert_int_equal(drop->kind, STATEMENT_DROP_VIEW);
    assert_true(drop->if_needed);
    assert_int_equal(drop->name_span.begin, 20);
    assert_string_equal(bind_sql(*state, "SET integer_division = TRUE")->setting_value, "true");
    assert_string_equal(bind_sql(*state, "SET memory_limit TO '2GB'")->setting_value, "2GB");
}

static void files(void **state)
{
    Fixture *fixture = *state;
    bind_sql(fixture, "SELECT trips.d FROM 'data/trips.csv.gz'");
    assert_string_equal(fixture->opened_path, "data/trips.csv.gz");
    assert_null(fixture->opened_format);
    bind_sql(fixture, "SELECT * FROM READ_PARQUET('part')");
    assert_string_equal(fixture->opened_format, "parquet");
}

static void file_options(void **state)
{
    Fixture *fixture = *state;
    bind_sql(fixture, "FROM read_csv('f', SEP = '\\t', skip := $least, nullstr = ['-', 'NA'], "
                      "types = {'a b': 'decimal(9, 2)', c: INT})");
    const FileOption *given = fixture->opened_options->given;
    assert_string_equal(given[OPTION_DELIMITER].values[0].text, "\t");
    assert_int_equal(given[OPTION_SKIP].values[0].number, 10);
    assert_string_equal(given[OPTION_NULL_TEXTS].values[1].text, "NA");
    assert_string_equal(given[OPTION_TYPES].values[0].text, "a b");
    assert_true(type_equal(given[OPTION_TYPES].values[0].type, type_decimal(9, 2)));
    assert_true(type_equal(given[OPTION_TYPES].values[1].type, TYPE(INTEGER)));
    assert_int_equal(given[OPTION_HEADER].count, 0);
}

static void parameters(void **state)
{
    ExpressionList values =
        bind_sql(*state, "SELECT ?; SELECT $least, ?, ?")->query->plan->expressions;
    assert_true(values.items[0]->is_parameter);
    assert_true(values.items[0]->value.integer == 10);
    assert_true(values.items[1]->value.integer == 1);
    assert_true(values.items[2]->value.integer == 2);
}

static void null_order(void **state)
{
    Fixture *fixture = *state;
    fixture->environment.nulls_first_ascending = true;
    const Plan *sort = bind_sql(fixture, "FROM t ORDER BY a, b DESC, c NULLS LAST")->query->plan;
    assert_true(sort->directions.items[0].nulls_first);
    assert_false(sort->directions.items[1].nulls_first);
    assert_false(sort->directions.items[2].nulls_first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(create_table), TEST(create_table_as), TEST(views_lie_at_their_name),
        TEST(drop_and_set), TEST(files),           TEST(file_options),
        TEST(parameters),   TEST(null_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
