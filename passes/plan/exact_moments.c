/* A comoment of integers or decimals needs no second look at its group. Their sums and
 * the sum of their products are exact, so nothing is lost when those are combined. */

#include "passes/plan/holistic.h"
#include "passes/plan/properties.h"

/* The unscaled BIGINT that a DOUBLE was cast from, or null. */
static Expression *integer_behind(Arena *arena, const Expression *value, int *scale)
{
    ExpressionList arguments = value->arguments;
    if (expression_is_call(value, FUNCTION_CASE) && arguments.count == 3 &&
        LAST(arguments)->is_null && !LAST(arguments)->is_parameter) {
        Expression *chosen = integer_behind(arena, arguments.items[1], scale);
        return chosen ? only_if(arena, arguments.items[0], chosen) : NULL;
    }
    if (!expression_is_call(value, FUNCTION_CAST))
        return NULL;
    Type type = arguments.items[0]->type;
    *scale += type.scale;
    return type_is_exact(type) && type_machine(type) <= MACHINE_I64
               ? expression_unary(arena, FUNCTION_RELABEL, TYPE(BIGINT), arguments.items[0])
               : NULL;
}

static Expression *add_part(Query *query, Plan *groups, Aggregate kind, Expression *value,
                            Expression *filter)
{
    Expression *part = expression_aggregate(
        query->arena, kind, kind == AGGREGATE_COUNT ? TYPE(BIGINT) : TYPE(HUGEINT), value);
    part->filter = filter;
    return expression_column(query->arena, plan_define(query, groups, "part", part));
}

Expression *comoment_from_sums(Query *query, Plan *groups, const Expression *aggregate)
{
    Arena *arena = query->arena;
    if (aggregate->aggregate != AGGREGATE_COMOMENT || aggregate->distinct)
        return NULL;
    int scale = 0;
    Expression *x = integer_behind(arena, aggregate->arguments.items[0], &scale);
    Expression *y = integer_behind(arena, aggregate->arguments.items[1], &scale);
    Expression *product =
        x && y ? expression_binary(arena, FUNCTION_MULTIPLY, TYPE(BIGINT), x, y) : NULL;
    if (!product || can_fail(query, product))
        return NULL;

    Expression *filter = aggregate->filter;
    Expression *comoment =
        expression_unary(arena, FUNCTION_COMOMENT, TYPE(DOUBLE),
                         add_part(query, groups, AGGREGATE_SUM, product, filter));
    PUSH(arena, comoment->arguments, add_part(query, groups, AGGREGATE_SUM, x, filter));
    PUSH(arena, comoment->arguments, add_part(query, groups, AGGREGATE_SUM, y, filter));
    PUSH(arena, comoment->arguments, add_part(query, groups, AGGREGATE_COUNT, x, filter));
    Expression *unit =
        expression_constant(arena, TYPE(DOUBLE), (Scalar){.real = (double)power_of_ten(scale)});
    return expression_binary(arena, FUNCTION_DIVIDE, TYPE(DOUBLE), comoment, unit);
}
