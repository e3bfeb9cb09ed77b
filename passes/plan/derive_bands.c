/* Adds inequalities that a join can search by, where those that were written cannot serve:
 *
 *   a.t < b.t + INTERVAL 1 DAY   can fail, and so waits above the join. A copy in which
 *                                an overflow passes the pair can go into it
 *   abs(a.x - b.x) < 5           implies  a.x <= b.x + 5,  and  a.x >= b.x - 5
 *
 * Each holds wherever its original holds or fails, so no row is lost and no error gained. */

#include "passes/lower/evaluate.h"
#include "passes/passes.h"
#include "passes/plan/bands.h"

#include <math.h>

/* Whether the condition needs both inputs of some join at or below `plan`. */
static bool spans_a_join(Arena *arena, const Plan *plan, const Expression *condition)
{
    const Plan *inputs[] = {plan->input, plan->right};
    if (plan->kind != PLAN_JOIN && plan->kind != PLAN_FILTER)
        return false;
    for (size_t index = 0; index < COUNT_OF(inputs) && inputs[index]; index++) {
        ColumnSet offered = offered_set(arena, inputs[index]);
        if (reads_only(condition, &offered))
            return spans_a_join(arena, inputs[index], condition);
    }
    return true;
}

static bool is_literal(const Expression *expression)
{
    FOR_EACH (argument, expression->arguments)
        if (!is_literal(argument))
            return false;
    return expression->kind != EXPRESSION_COLUMN && !expression->is_parameter;
}

/* A difference of floats is rounded, so it may exceed the limit that it is found to meet. Twice
 * the limit is safe. Returns null unless that is known to be a number. */
static Expression *safe_distance(Query *query, Expression *limit)
{
    if (!type_is_float(limit->type))
        return limit;
    if (!is_literal(limit) || can_fail(query, limit))
        return NULL;
    Expression *twice = expression_binary(query->arena, FUNCTION_ADD, limit->type, limit, limit);
    return isfinite(evaluate_constant(query, twice)->value.real) ? twice : NULL;
}

static void derive_from_distance(Query *query, const Expression *condition, ExpressionList *derived)
{
    Arena *arena = query->arena;
    bool less = expression_is_call(condition, FUNCTION_LESS) ||
                expression_is_call(condition, FUNCTION_LESS_EQUAL);
    if (!less && !expression_is_call(condition, FUNCTION_GREATER) &&
        !expression_is_call(condition, FUNCTION_GREATER_EQUAL))
        return;
    const Expression *absolute = condition->arguments.items[!less];
    if (!expression_is_call(absolute, FUNCTION_ABSOLUTE) ||
        !expression_is_call(absolute->arguments.items[0], FUNCTION_SUBTRACT))
        return;
    Expression *distance = safe_distance(query, condition->arguments.items[less]);
    Expression *const *terms = absolute->arguments.items[0]->arguments.items;
    if (!distance || !type_equal(terms[0]->type, absolute->type) ||
        !type_equal(terms[1]->type, absolute->type))
        return;
    for (int above = 0; above < 2; above++) {
        Expression *edge = expression_binary(arena, above ? FUNCTION_SUBTRACT : FUNCTION_ADD,
                                             absolute->type, terms[1], distance);
        Expression *bound = expression_test(
            arena, above ? FUNCTION_GREATER_EQUAL : FUNCTION_LESS_EQUAL, terms[0], edge);
        bound = can_fail(query, bound) ? loosen_inequality(query, bound) : bound;
        if (bound)
            PUSH(arena, *derived, bound);
    }
}

static Plan *derive(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, derive);
    if (plan->kind != PLAN_JOIN && plan->kind != PLAN_FILTER)
        return plan;
    ExpressionList given = plan->expressions;
    FOR_EACH (condition, given) {
        ExpressionList derived = {0};
        derive_from_distance(query, condition, &derived);
        Expression *loosened = derived.count == 0 ? loosen_inequality(query, condition) : NULL;
        if (loosened && !is_literal(condition->arguments.items[0]) &&
            !is_literal(condition->arguments.items[1]))
            PUSH(query->arena, derived, loosened);
        FOR_EACH (bound, derived)
            if (spans_a_join(query->arena, plan, bound))
                PUSH(query->arena, plan->expressions, bound);
    }
    return plan;
}

void derive_bands(Query *query)
{
    rewrite_plans(query, derive);
}
