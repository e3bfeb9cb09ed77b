/* Filters on tables are tried on a sample, which sees correlations and LIKE
 * patterns that no histogram would. Joins assume that the side with fewer
 * distinct keys is contained in the other. */

#include "passes/plan/estimate.h"

#include "passes/lower/evaluate.h"

#define ROW_ESTIMATE_LIMIT 1e30

static double values_defined(Query *query, Plan *definition, size_t position)
{
    if (definition->kind == PLAN_SCAN)
        return MAX(
            definition->table->columns[definition->columns.items[position]->ordinal].facts.distinct,
            1);
    if (definition->kind == PLAN_SHARED)
        return estimate_values(query, definition->shared->plan,
                               definition->expressions.items[position]);
    if (definition->kind == PLAN_COMPUTE || position < definition->key_count)
        return estimate_values(query, definition->input, definition->expressions.items[position]);
    return definition->kind == PLAN_JOIN ? 2 : estimate_rows(query, definition);
}

double estimate_values(Query *query, const Plan *plan, const Expression *expression)
{
    if (expression->kind != EXPRESSION_COLUMN) {
        double combinations = 1;
        FOR_EACH (argument, expression->arguments)
            combinations *= estimate_values(query, plan, argument);
        return MIN(combinations, expression->type.kind == TYPE_BOOLEAN ? 2 : ROW_ESTIMATE_LIMIT);
    }
    Column *column = expression->column;
    size_t position;
    Plan *definition =
        column->distinct > 0 ? NULL : (Plan *)find_definition(plan, column, &position);
    if (definition)
        column->distinct = values_defined(query, definition, position);
    return MAX(column->distinct, 1);
}

double guess_selectivity(Query *query, const Plan *plan, const Expression *condition)
{
    if (condition->kind != EXPRESSION_CALL)
        return 0.5;
    Expression *const *arguments = condition->arguments.items;
    switch (condition->function) {
    case FUNCTION_EQUAL:
    case FUNCTION_NOT_DISTINCT:
    case FUNCTION_IN: {
        double distinct = MAX(estimate_values(query, plan, arguments[0]),
                              estimate_values(query, plan, arguments[1]));
        return MIN((double)(condition->arguments.count - 1) / distinct, 1);
    }
    case FUNCTION_NOT_EQUAL: return 0.9;
    case FUNCTION_OR:
    case FUNCTION_NOT: return 0.5;
    default: return 0.25;
    }
}

double join_rows(JoinKind kind, double left_rows, double right_rows, double pairs)
{
    switch (kind) {
    case JOIN_INNER: return pairs;
    case JOIN_LEFT: return MAX(pairs, left_rows);
    case JOIN_FULL: return MAX(pairs, MAX(left_rows, right_rows));
    case JOIN_SEMI: return MIN(pairs, left_rows);
    case JOIN_ANTI: return MAX(left_rows - pairs, left_rows / 2);
    default: return left_rows;
    }
}

static double estimate_filter(Query *query, Plan *filter)
{
    double rows = estimate_rows(query, filter->input);
    const TableSource *table = filter->input->table;
    ExpressionList sampled = {0};
    FOR_EACH (condition, filter->expressions) {
        if (table && table->sample && !has_unbound_parameter(condition))
            PUSH(query->arena, sampled, condition);
        else
            rows *= guess_selectivity(query, filter->input, condition);
    }
    if (sampled.count == 0)
        return rows;
    return rows * sample_selectivity(query, table,
                                     expression_connect(query->arena, FUNCTION_AND, sampled));
}

static double estimate_join(Query *query, Plan *join)
{
    double left = estimate_rows(query, join->input), right = estimate_rows(query, join->right);
    double pairs = left * right;
    FOR_EACH (condition, join->expressions)
        pairs *= guess_selectivity(query, join, condition);
    return join_rows(join->join, left, right, pairs);
}

static double estimate_groups(Query *query, Plan *aggregate)
{
    double rows = estimate_rows(query, aggregate->input), groups = 1;
    for (size_t key = 0; key < aggregate->key_count && groups < rows; key++)
        groups *= estimate_values(query, aggregate->input, aggregate->expressions.items[key]);
    return MIN(groups, rows);
}

static double estimate_operator(Query *query, Plan *plan)
{
    switch (plan->kind) {
    case PLAN_SCAN: return (double)plan->table->rows;
    case PLAN_VALUES: return (double)plan->row_count;
    case PLAN_RANGE: return (double)evaluate_range(query, plan).count;
    case PLAN_SHARED: return estimate_rows(query, plan->shared->plan);
    case PLAN_FILTER: return estimate_filter(query, plan);
    case PLAN_JOIN: return estimate_join(query, plan);
    case PLAN_AGGREGATE: return estimate_groups(query, plan);
    case PLAN_UNION: return estimate_rows(query, plan->input) + estimate_rows(query, plan->right);
    case PLAN_ROUND: return estimate_rows(query, plan->recursion->input);
    case PLAN_RECURSION:
        return estimate_rows(query, plan->input) +
               EXPECTED_ROUNDS * estimate_rows(query, plan->right);
    case PLAN_LIMIT: {
        double count =
            limit_is_known(plan) ? (double)evaluate_limit(query, plan).count : ROW_ESTIMATE_LIMIT;
        double rows = estimate_rows(query, plan->input);
        return MIN(count, rows);
    }
    default: return estimate_rows(query, plan->input);
    }
}

double estimate_rows(Query *query, Plan *plan)
{
    if (plan->rows == 0) {
        double rows = estimate_operator(query, plan);
        plan->rows = MIN(MAX(rows, 1), ROW_ESTIMATE_LIMIT);
    }
    return plan->rows;
}
