/* Guesses at tables of which only the schema is known, so that joins can still be
 * ordered. A table that is joined to another's key is taken to be ten times as large,
 * and to use all of that key's values. */

#include "passes/passes.h"
#include "passes/plan/properties.h"

enum { SMALLEST_ROWS = 10000, ROWS_PER_KEY = 10, LEVEL_LIMIT = 6, OTHER_DISTINCT_VALUES = 50 };

static SourceColumn *unknown_column(const Expression *expression, TableSource **table)
{
    while (expression_is_call(expression, FUNCTION_CAST))
        expression = expression->arguments.items[0];
    *table = expression->kind == EXPRESSION_COLUMN ? expression->column->table : NULL;
    return *table && !(*table)->sample ? &(*table)->columns[expression->column->ordinal] : NULL;
}

static void follow_references(const Expression *condition)
{
    FOR_EACH (argument, condition->arguments) {
        follow_references(argument);
        if (!expression_is_call(condition, FUNCTION_EQUAL))
            continue;
        TableSource *referring, *referred;
        SourceColumn *reference = unknown_column(argument, &referring);
        const SourceColumn *key =
            unknown_column(condition->arguments.items[!argument_index], &referred);
        if (reference && key && referring != referred && !reference->facts.unique) {
            reference->facts.distinct = MAX(reference->facts.distinct, key->facts.distinct);
            if (key->facts.unique)
                referring->rows = MAX(referring->rows, referred->rows * ROWS_PER_KEY);
        }
    }
}

/* The first column of a composite key has a few rows for each value. */
static void guess_columns(TableSource *table, bool first_round)
{
    if (first_round)
        table->rows = SMALLEST_ROWS;
    for (int index = 0; index < table->column_count; index++) {
        ColumnFacts *facts = &table->columns[index].facts;
        if (first_round || facts->unique)
            facts->distinct = facts->unique ? (double)table->rows : OTHER_DISTINCT_VALUES;
    }
    for (const SourceKey *key = table->keys; key && key < table->keys + table->key_count; key++) {
        ColumnFacts *facts = &table->columns[key->columns[0]].facts;
        facts->distinct = MAX(facts->distinct, (double)table->rows / ROWS_PER_KEY);
    }
}

static void guess_in(const Plan *plan, bool first_round)
{
    if (!plan)
        return;
    guess_in(plan->input, first_round);
    guess_in(plan->right, first_round);
    if (plan->kind == PLAN_SCAN && !plan->table->sample)
        guess_columns(plan->table, first_round);
    if (first_round || (plan->kind != PLAN_FILTER && plan->kind != PLAN_JOIN))
        return;
    FOR_EACH (condition, plan->expressions)
        follow_references(condition);
    if (plan->test)
        follow_references(plan->test);
}

void guess_sizes(Query *query)
{
    for (int round = 0; round <= LEVEL_LIMIT && query->has_unknown_tables; round++) {
        FOR_EACH (shared, query->shared)
            guess_in(shared->plan, round == 0);
        guess_in(query->plan, round == 0);
    }
}
