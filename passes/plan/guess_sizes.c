/* Guesses at tables of which only the schema is known, so that joins can still be
 * ordered. Columns that the query equates are taken to have the same values, and a
 * table to have ten rows for each value of a column that is not its key. A table
 * that refers to another is thus ten times as large, and facts end up probing their
 * dimensions. Each round carries the guesses one join further. */

#include "passes/passes.h"

enum { SMALLEST_ROWS = 1000, ROWS_PER_VALUE = 10, ROUNDS = 8, OTHER_DISTINCT_VALUES = 8 };

static bool is_unknown(const Column *column)
{
    return column && column->table && !column->table->sample;
}

static const Column *column_within(const Expression *expression)
{
    while (expression_is_call(expression, FUNCTION_CAST))
        expression = expression->arguments.items[0];
    return expression->column;
}

static void follow_equalities(const Expression *condition)
{
    FOR_EACH (argument, condition->arguments) {
        follow_equalities(argument);
        if (!expression_is_call(condition, FUNCTION_EQUAL))
            continue;
        const Column *own = column_within(argument);
        const Column *other = column_within(condition->arguments.items[!argument_index]);
        if (is_unknown(own) && is_unknown(other) && !column_facts(own)->unique &&
            own->table != other->table)
            column_facts(own)->distinct =
                MAX(column_facts(own)->distinct, column_facts(other)->distinct);
    }
}

/* The first column of a composite key refers to some table, whether or not the query reads it. */
static void start_guessing(TableSource *table)
{
    table->rows = SMALLEST_ROWS;
    for (int index = 0; index < table->column_count; index++)
        table->columns[index].facts.distinct = OTHER_DISTINCT_VALUES;
    for (int key = 0; key < table->key_count; key++)
        if (table->keys[key].column_count > 1)
            table->columns[table->keys[key].columns[0]].facts.distinct =
                SMALLEST_ROWS * ROWS_PER_VALUE;
}

static void guess_rows(TableSource *table)
{
    for (int index = 0; index < table->column_count; index++) {
        ColumnFacts facts = table->columns[index].facts;
        if (!facts.unique)
            table->rows = MAX(table->rows, (int64_t)facts.distinct * ROWS_PER_VALUE);
    }
    for (int index = 0; index < table->column_count; index++)
        if (table->columns[index].facts.unique)
            table->columns[index].facts.distinct = (double)table->rows;
}

static void guess_in(const Plan *plan, bool first_round)
{
    if (!plan)
        return;
    guess_in(plan->input, first_round);
    guess_in(plan->right, first_round);
    if (plan->kind == PLAN_SCAN && !plan->table->sample)
        (first_round ? start_guessing : guess_rows)(plan->table);
    if (first_round || (plan->kind != PLAN_FILTER && plan->kind != PLAN_JOIN))
        return;
    FOR_EACH (condition, plan->expressions)
        follow_equalities(condition);
    if (plan->test)
        follow_equalities(plan->test);
}

void guess_sizes(Query *query)
{
    for (int round = 0; round <= ROUNDS && query->has_unknown_tables; round++) {
        FOR_EACH (shared, query->shared)
            guess_in(shared->plan, round == 0);
        guess_in(query->plan, round == 0);
    }
}
