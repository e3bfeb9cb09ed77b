/* A constraint is checked by a query for the first row that breaks it. */

#include "engine/constraints.h"

#include "engine/job_tables.h"
#include "runtime/api/conform.h"
#include "runtime/api/result.h"
#include "support/writer.h"

static Plan *scan_columns(Job *job, Query *query, Table *table, OrdinalList ordinals)
{
    Plan *scan = plan_create(query, PLAN_SCAN, NULL);
    scan->table = job_add_table(job, table);
    FOR_EACH (ordinal, ordinals) {
        const SourceColumn *source = &scan->table->columns[ordinal];
        Column *column = query_add_column(query, source->name, source->type);
        column->table = scan->table;
        column->ordinal = ordinal;
        PUSH(query->arena, scan->columns, column);
    }
    return scan;
}

static void add_output(Query *query, Column *column)
{
    PUSH(query->arena, query->outputs, column);
    PUSH(query->arena, query->output_names, column->name);
}

static Plan *union_of(Query *query, Plan *left, Plan *right)
{
    Plan *both = plan_create(query, PLAN_UNION, left);
    both->right = right;
    FOR_EACH (column, left->columns)
        plan_define(query, both, column->name, expression_column(query->arena, column));
    FOR_EACH (column, right->columns)
        PUSH(query->arena, both->expressions, expression_column(query->arena, column));
    return both;
}

static Plan *first_row(Query *query, Plan *rows)
{
    Plan *limit = plan_create(query, PLAN_LIMIT, rows);
    PUSH(query->arena, limit->expressions, expression_integer(query->arena, TYPE(BIGINT), 1));
    PUSH(query->arena, limit->expressions, expression_integer(query->arena, TYPE(BIGINT), 0));
    return limit;
}

/* SELECT key FROM rows GROUP BY key HAVING count(*) > 1 AND key IS NOT NULL LIMIT 1 */
static void select_duplicate(Query *query, Plan *rows)
{
    Arena *arena = query->arena;
    Plan *groups = plan_create(query, PLAN_AGGREGATE, rows);
    groups->key_count = rows->columns.count;
    ExpressionList conditions = {0};
    FOR_EACH (column, rows->columns) {
        Column *key = plan_define(query, groups, column->name, expression_column(arena, column));
        Expression *is_null =
            expression_unary(arena, FUNCTION_IS_NULL, TYPE(BOOLEAN), expression_column(arena, key));
        PUSH(arena, conditions, expression_unary(arena, FUNCTION_NOT, TYPE(BOOLEAN), is_null));
        add_output(query, key);
    }
    Column *count = plan_define(query, groups, "count",
                                expression_aggregate(arena, AGGREGATE_COUNT, TYPE(BIGINT), NULL));
    Expression *one = expression_integer(arena, TYPE(BIGINT), 1);
    PUSH(arena, conditions,
         expression_binary(arena, FUNCTION_GREATER, TYPE(BOOLEAN), expression_column(arena, count),
                           one));

    query->plan = first_row(query, plan_filter(query, groups, conditions));
}

/* Whether the facts alone show that no new row shares its key with an old one. */
static bool keys_lie_apart(const Table *table, const Table *added, OrdinalList key)
{
    FOR_EACH (column, key) {
        Range old = table_facts(table, column).range, new = table_facts(added, column).range;
        if (type_is_exact(table_column(table, column)->type) &&
            (new.minimum > old.maximum || new.maximum < old.minimum))
            return true;
    }
    return table_rows(table) == 0;
}

/* The query's first row as "x = 1, y = 2", or null if it has none. */
static const char *find_offender(Job *job, Query *query)
{
    job_query(job, query, result_capture, &job->result);
    bool found = tqp_result_row_count(job->result) > 0;
    Writer row = {.arena = &job->arena};
    for (int32_t column = 0; found && column < tqp_result_column_count(job->result); column++) {
        const char *value = tqp_result_text(job->result, 0, column, NULL);
        write_format(&row, "%s%s = %.100s", column > 0 ? ", " : "",
                     tqp_result_column(job->result, column)->name, value ? value : "NULL");
    }
    tqp_result_release(job->result);
    job->result = NULL;
    return found ? writer_string(&row) : NULL;
}

static void check_key(Job *job, Table *table, Table *added, OrdinalList key)
{
    if (keys_lie_apart(table, added, key)) {
        table_check_key(&job->arena, added, key.items, (int)key.count, &job->connection->resources);
        return;
    }
    Query *query = query_create(&job->arena);
    Plan *new_rows = scan_columns(job, query, added, key);
    select_duplicate(query, union_of(query, scan_columns(job, query, table, key), new_rows));
    const char *duplicate = find_offender(job, query);
    if (duplicate)
        fail_for_duplicate(&job->arena, table, duplicate);
}

/* A query that scans every column, and has no outputs yet. */
static Query *scan_all(Job *job, Table *table)
{
    OrdinalList ordinals = {0};
    for (int index = 0; index < table_column_count(table); index++)
        PUSH(&job->arena, ordinals, index);
    Query *query = query_create(&job->arena);
    query->plan = scan_columns(job, query, table, ordinals);
    return query;
}

Query *select_all(Job *job, Table *table)
{
    Query *query = scan_all(job, table);
    FOR_EACH (column, query->plan->columns)
        add_output(query, column);
    return query;
}

static bool reads(const Expression *expression, const Column *column)
{
    FOR_EACH (argument, expression->arguments)
        if (reads(argument, column))
            return true;
    return expression->column == column;
}

/* SELECT the columns that it reads FROM rows WHERE NOT condition LIMIT 1 */
static void select_violation(Query *query, Expression *condition)
{
    Plan *rows = query->plan;
    FOR_EACH (column, rows->columns)
        if (reads(condition, column))
            add_output(query, column);
    if (query->outputs.count == 0)
        add_output(query, rows->columns.items[0]);
    ExpressionList conditions = {0};
    PUSH(query->arena, conditions,
         expression_unary(query->arena, FUNCTION_NOT, TYPE(BOOLEAN), condition));
    query->plan = first_row(query, plan_filter(query, rows, conditions));
}

/* Each constraint needs a query of its own, since a query can run only once. */
static void check_conditions(Job *job, const char *table_definition, Table *added)
{
    for (size_t index = 0, count = 1; index < count; index++) {
        Query *query = scan_all(job, added);
        CheckList checks =
            bind_checks(query, &job->environment, table_definition, query->plan->columns);
        count = checks.count;
        select_violation(query, checks.items[index].condition);
        const char *violation = find_offender(job, query);
        if (violation)
            fail(&job->arena, ERROR_DATA, NO_SPAN,
                 "a row breaks CHECK (%.200s) of table \"%s\": %s", checks.items[index].text,
                 table_name(added), violation);
    }
}

void check_constraints(Job *job, const CatalogEntry *entry, Table *added)
{
    if (entry->table_definition)
        check_conditions(job, entry->table_definition, added);
    FOR_EACH (key, entry->unique_keys)
        check_key(job, entry->table, added, key);
}
