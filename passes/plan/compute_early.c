/* Computes an expression below the joins that repeat its inputs, where there are far fewer rows.
 * The joins then also fetch one value in place of several columns or a text.
 *
 * It is valid for an expression that cannot fail, on a side that is never padded. */

#include "passes/passes.h"
#include "passes/plan/estimate.h"

#define LEAST_REPETITION 8.0

static bool offers_inputs(Arena *arena, const Plan *plan, const Expression *expression)
{
    ColumnSet offered = offered_set(arena, plan);
    return reads_only(expression, &offered);
}

/* The place, from `place` down, that has the expression's inputs on the fewest rows. */
static Plan **find_fewest_rows(Query *query, Plan **place, const Expression *expression)
{
    Plan *plan = *place;
    bool is_join = plan->kind == PLAN_JOIN && plan->join != JOIN_FULL;
    if (!is_join && plan->kind != PLAN_FILTER && plan->kind != PLAN_COMPUTE)
        return place;
    Plan **side = &plan->input;
    if (is_join && plan->join == JOIN_INNER && !offers_inputs(query->arena, *side, expression))
        side = &plan->right;
    if (!offers_inputs(query->arena, *side, expression))
        return place;
    Plan **lower = find_fewest_rows(query, side, expression);
    return estimate_rows(query, *lower) < estimate_rows(query, plan) ? lower : place;
}

static bool is_dear_to_repeat(Arena *arena, const Expression *expression)
{
    ColumnList reads = list_reads(arena, expression);
    return reads.count > 1 || (reads.count == 1 && is_stored_text(reads.items[0]));
}

static Column *define_at(Query *query, Plan **place, Expression *expression)
{
    if ((*place)->kind == PLAN_COMPUTE)
        FOR_EACH (defined, (*place)->expressions)
            if (expression_equal(defined, expression))
                return AT((*place)->columns, defined_index);
    if ((*place)->kind != PLAN_COMPUTE || !offers_inputs(query->arena, (*place)->input, expression))
        *place = plan_create(query, PLAN_COMPUTE, *place);
    return plan_define(query, *place, "early", expression);
}

static Expression *move_parts(Query *query, Plan *plan, Expression *expression)
{
    Arena *arena = query->arena;
    if (!is_dear_to_repeat(arena, expression) || expression->kind == EXPRESSION_COLUMN)
        return expression;
    if (expression->kind == EXPRESSION_CALL) {
        Plan **place = find_fewest_rows(query, &plan->input, expression);
        if (LEAST_REPETITION * estimate_rows(query, *place) <= estimate_rows(query, plan->input) &&
            !can_fail(query, expression))
            return expression_column(arena, define_at(query, place, expression));
    }
    Expression *changed = NEW(arena, Expression);
    *changed = *expression;
    changed->arguments = (ExpressionList){0};
    FOR_EACH (argument, expression->arguments)
        PUSH(arena, changed->arguments, move_parts(query, plan, argument));
    return changed;
}

static bool follows_a_join(const Plan *plan)
{
    do
        plan = plan->input;
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_COMPUTE);
    return plan->kind == PLAN_JOIN;
}

static Plan *compute_below_joins(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, compute_below_joins);
    if ((plan->kind == PLAN_COMPUTE || plan->kind == PLAN_AGGREGATE) && follows_a_join(plan))
        FOR_EACH (expression, plan->expressions)
            plan->expressions.items[expression_index] = move_parts(query, plan, expression);
    return plan;
}

void compute_early(Query *query)
{
    rewrite_plans(query, compute_below_joins);
}
