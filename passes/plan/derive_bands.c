/* Adds inequalities that a join can search by, where those that were written cannot serve:
 *
 *   a.t < b.t + INTERVAL 1 DAY   can fail, and so waits above the join. A copy in which
 *                                an overflow passes the pair can go into it
 *   a.x - b.x < 5                implies  a.x <= b.x + 5
 *   abs(a.x - b.x) < 5           implies that, and  b.x <= a.x + 5
 *   a.x < b.y OR b.y IS NULL     implies  a.x <= b.y, with a NULL as the greatest value
 *
 * None can fail, and each holds wherever its original would, if numbers had no limits. */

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

/* A difference of floats is rounded, so it may exceed a limit that it is found to meet. Twice
 * that is safe. Returns null unless the limit is known to be a number, and not negative. */
static Expression *safe_float_limit(Query *query, Expression *limit)
{
    if (!is_literal(limit) || can_fail(query, limit))
        return NULL;
    Expression *twice = expression_binary(query->arena, FUNCTION_ADD, limit->type, limit, limit);
    double value = evaluate_constant(query, twice)->value.real;
    return isfinite(value) && value >= 0 ? twice : NULL;
}

static bool is_difference(const Expression *expression)
{
    return expression_is_call(expression, FUNCTION_SUBTRACT) ||
           expression_is_call(expression, FUNCTION_DAYS_BETWEEN) ||
           expression_is_call(expression, FUNCTION_TIME_BETWEEN);
}

typedef struct {
    Expression *minuend, *subtrahend, *limit; /* ordinals, or else floats */
    bool is_absolute;
} Distance;

/* `measured` must be a difference or its absolute value, which an exact cast may have widened. */
static bool find_distance(Query *query, const Expression *measured, Expression *limit,
                          Distance *distance)
{
    Arena *arena = query->arena;
    if (expression_is_call(measured, FUNCTION_CAST) && type_is_exact(measured->type) &&
        type_is_exact(measured->arguments.items[0]->type))
        measured = measured->arguments.items[0];
    distance->is_absolute = expression_is_call(measured, FUNCTION_ABSOLUTE);
    const Expression *difference = distance->is_absolute ? measured->arguments.items[0] : measured;
    int finer_digits = limit->type.scale - difference->type.scale;
    if (!is_difference(difference) || finer_digits < 0)
        return false;
    Expression *const *terms = difference->arguments.items;
    if (type_is_float(limit->type)) {
        *distance = (Distance){terms[0], terms[1],
                               distance->is_absolute ? safe_float_limit(query, limit) : NULL, true};
        return distance->limit;
    }
    distance->minuend = expression_ordinal(arena, terms[0], 0);
    distance->subtrahend = expression_ordinal(arena, terms[1], 0);
    distance->limit = expression_ordinal(arena, limit, 0);
    if (finer_digits > 0)
        distance->limit =
            expression_binary(arena, FUNCTION_QUOTIENT, TYPE(HUGEINT), distance->limit,
                              expression_integer(arena, TYPE(HUGEINT), power_of_ten(finer_digits)));
    return true;
}

static void add_bound(Query *query, Expression *bound, ExpressionList *derived)
{
    bound = can_fail(query, bound) ? loosen_inequality(query, bound) : bound;
    if (bound)
        PUSH(query->arena, *derived, bound);
}

/* Each of the two values gets a turn to stand alone, as the limit may be on the side of either. */
static void bound_distance(Query *query, Distance distance, bool from_above,
                           ExpressionList *derived)
{
    Arena *arena = query->arena;
    Type type = distance.limit->type;
    Function function = from_above ? FUNCTION_LESS_EQUAL : FUNCTION_GREATER_EQUAL;
    Expression *bounds[] = {expression_test(arena, function, distance.minuend,
                                            expression_binary(arena, FUNCTION_ADD, type,
                                                              distance.subtrahend, distance.limit)),
                            expression_test(arena, function,
                                            expression_binary(arena, FUNCTION_SUBTRACT, type,
                                                              distance.minuend, distance.limit),
                                            distance.subtrahend)};
    for (size_t form = 0; form < COUNT_OF(bounds); form++)
        add_bound(query, bounds[form], derived);
}

/* An end that is NULL is open, and so lies beyond every value. */
static void derive_from_open_end(Query *query, const Expression *condition, ExpressionList *derived)
{
    Arena *arena = query->arena;
    if (!expression_is_call(condition, FUNCTION_OR) || condition->arguments.count != 2)
        return;
    int first_tests = expression_is_call(condition->arguments.items[0], FUNCTION_IS_NULL);
    const Expression *inequality = condition->arguments.items[first_tests],
                     *test = condition->arguments.items[!first_tests];
    if (!is_inequality(inequality) || !expression_is_call(test, FUNCTION_IS_NULL) ||
        type_is_bytes(inequality->arguments.items[0]->type))
        return;
    for (int open = 0; open < 2; open++) {
        const Expression *end = inequality->arguments.items[open];
        if (!expression_equal(expression_is_call(end, FUNCTION_CAST) ? end->arguments.items[0]
                                                                     : end,
                              test->arguments.items[0]))
            continue;
        /* The other value may be NULL too, and the pair then passes if the end is open. */
        Expression *sides[2] = {0};
        Expression *beyond = expression_integer(
            arena, TYPE(HUGEINT),
            first_is_greater(inequality) == (open == 0) ? INT128_MAX : INT128_MIN);
        FOR_EACH (side, inequality->arguments)
            sides[side_index] = expression_binary(arena, FUNCTION_COALESCE, TYPE(HUGEINT),
                                                  expression_ordinal(arena, side, 0), beyond);
        add_bound(query,
                  expression_test(arena, without_strictness(inequality),
                                  expression_ordinal(arena, sides[0], 0), sides[1]),
                  derived);
    }
}

static ExpressionList derive_from_distance(Query *query, const Expression *condition)
{
    ExpressionList derived = {0};
    for (int side = 0; side < 2 && is_inequality(condition); side++) {
        bool from_above = first_is_greater(condition) == side;
        Distance distance;
        if (!find_distance(query, condition->arguments.items[side],
                           condition->arguments.items[!side], &distance) ||
            (distance.is_absolute && !from_above))
            continue;
        bound_distance(query, distance, from_above, &derived);
        if (distance.is_absolute)
            bound_distance(query,
                           (Distance){distance.subtrahend, distance.minuend, distance.limit, true},
                           true, &derived);
    }
    return derived;
}

static Plan *derive(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, derive);
    if (plan->kind != PLAN_JOIN && plan->kind != PLAN_FILTER)
        return plan;
    ExpressionList given = plan->expressions;
    FOR_EACH (condition, given) {
        ExpressionList derived = derive_from_distance(query, condition);
        derive_from_open_end(query, condition, &derived);
        Expression *loosened = loosen_inequality(query, condition);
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
