/* A window over the group tells each row what the whole group is like, after which an
 * ordinary aggregate will do:
 *
 *   comoment     the mean is known, so the products of deviations are summed
 *   concatenate  every row has the whole text, and any of them gives it
 *
 * Those that choose a row are left to lowering, once they are rid of DISTINCT. */

#include "passes/plan/holistic.h"

bool is_holistic(const Expression *aggregate)
{
    return aggregate->aggregate > AGGREGATE_ANY;
}

bool is_quantile(const Expression *aggregate)
{
    return aggregate->aggregate >= AGGREGATE_QUANTILE &&
           aggregate->aggregate <= AGGREGATE_QUANTILE_ABOVE;
}

bool chooses_a_row(const Expression *aggregate)
{
    return aggregate->aggregate == AGGREGATE_FIRST || aggregate->aggregate == AGGREGATE_LAST ||
           is_quantile(aggregate);
}

bool depends_on_order(const Expression *aggregate)
{
    return aggregate->aggregate > AGGREGATE_COMOMENT && !is_quantile(aggregate);
}

static Expression *arithmetic(Arena *arena, Function function, Expression *left, Expression *right)
{
    return expression_binary(arena, function, left->type, left, right);
}

static ExpressionList own_arguments(const Expression *aggregate)
{
    return expression_slice(aggregate->arguments, 0,
                            aggregate->arguments.count - aggregate->directions.count);
}

static Expression *copy_of(Arena *arena, const Expression *aggregate)
{
    Expression *copy = NEW(arena, Expression);
    *copy = *aggregate;
    copy->arguments.capacity = copy->directions.capacity = 0;
    copy->fallibility = FALLIBILITY_UNKNOWN;
    return copy;
}

Expression *with_more_order(Arena *arena, const Expression *aggregate, Ordering more)
{
    Expression *ordered = copy_of(arena, aggregate);
    FOR_EACH (key, more.keys) {
        PUSH(arena, ordered->arguments, key);
        PUSH(arena, ordered->directions, AT(more.directions, key_index));
    }
    return ordered;
}

static Expression *without_order(Arena *arena, const Expression *aggregate)
{
    Expression *plain = copy_of(arena, aggregate);
    plain->arguments = own_arguments(aggregate);
    plain->directions = (DirectionList){0};
    return plain;
}

Expression *without_idle_order(Arena *arena, Expression *aggregate)
{
    bool idle = aggregate->directions.count > 0 && !aggregate->distinct &&
                aggregate->aggregate <= AGGREGATE_COMOMENT;
    return idle ? without_order(arena, aggregate) : aggregate;
}

/* The operator that has these keys, if the call reads nothing from it or from those above. */
static Plan *find_window(const WindowStack *windows, ExpressionList partition, Ordering order,
                         const Expression *call)
{
    for (Plan *plan = windows->top; plan != windows->base; plan = plan->input) {
        ColumnSet defined = set_of(windows->query->arena, plan->columns);
        if (reads_any(call, &defined))
            return NULL;
        if (plan->kind == PLAN_WINDOW &&
            window_has_keys(plan, partition, order.keys, order.directions))
            return plan;
    }
    return NULL;
}

static Expression *add_call(WindowStack *windows, ExpressionList partition, Ordering order,
                            const char *name, Expression *call)
{
    Query *query = windows->query;
    Plan *window = find_window(windows, partition, order, call);
    if (!window)
        window = windows->top =
            plan_window(query, windows->top, partition, order.keys, order.directions);
    FOR_EACH (column, window->columns)
        if (expression_equal(window->expressions.items[column_index], call))
            return expression_column(query->arena, column);
    return expression_column(query->arena, plan_define(query, window, name, call));
}

static Expression *add_row_number(WindowStack *windows, ExpressionList partition, Ordering order)
{
    return add_call(windows, partition, order, "number",
                    expression_window(windows->query->arena, WINDOW_ROW_NUMBER, TYPE(BIGINT),
                                      (ExpressionList){0}));
}

Expression *over_group(WindowStack *windows, Ordering order, const char *name,
                       Expression *aggregate)
{
    return add_call(windows, windows->partition, order, name,
                    expression_window(windows->query->arena, WINDOW_AGGREGATE, aggregate->type,
                                      (ExpressionList){&aggregate, 1, 0}));
}

static Expression *filtered(Arena *arena, Aggregate kind, Type type, Expression *argument,
                            Expression *filter)
{
    Expression *aggregate = expression_aggregate(arena, kind, type, argument);
    aggregate->filter = filter;
    return aggregate;
}

/* Either may be null, which passes every row. */
static Expression *both(Arena *arena, Expression *left, Expression *right)
{
    return left && right ? expression_test(arena, FUNCTION_AND, left, right) : left ? left : right;
}

Expression *only_if(Arena *arena, Expression *filter, Expression *value)
{
    if (!filter)
        return value;
    Expression *choice = expression_binary(arena, FUNCTION_CASE, value->type, filter, value);
    PUSH(arena, choice->arguments, expression_null(arena, value->type));
    return choice;
}

static Expression *bigint(Arena *arena, Int128 value)
{
    return expression_integer(arena, TYPE(BIGINT), value);
}

Expression *without_repeats(WindowStack *windows, const Expression *aggregate, Ordering order)
{
    Arena *arena = windows->query->arena;
    ExpressionList alike = expression_slice(windows->partition, 0, windows->partition.count);
    if (aggregate->filter)
        PUSH(arena, alike, aggregate->filter);
    FOR_EACH (argument, aggregate->arguments)
        PUSH(arena, alike, only_if(arena, aggregate->filter, argument));
    Expression *once = copy_of(arena, aggregate);
    once->distinct = false;
    once->filter = both(arena, aggregate->filter,
                        expression_test(arena, FUNCTION_EQUAL,
                                        add_row_number(windows, alike, order), bigint(arena, 1)));
    return without_idle_order(arena, once);
}

/* Where each row stood before any window moved it. */
static Expression *input_position(WindowStack *windows)
{
    Query *query = windows->query;
    Plan **lowest = &windows->top;
    while (*lowest != windows->base && (*lowest)->kind != PLAN_NUMBER)
        lowest = &(*lowest)->input;
    if (*lowest == windows->base) {
        *lowest = plan_create(query, PLAN_NUMBER, windows->base);
        PUSH(query->arena, (*lowest)->columns, query_add_column(query, "position", TYPE(BIGINT)));
    }
    return expression_column(query->arena, (*lowest)->columns.items[0]);
}

static Ordering then_by_position(WindowStack *windows, Ordering order)
{
    PUSH(windows->query->arena, order.keys, input_position(windows));
    PUSH(windows->query->arena, order.directions, (Direction){0});
    return order;
}

Expression *mean_within(Arena *arena, Expression *mean, Expression *least, Expression *greatest)
{
    return arithmetic(arena, FUNCTION_GREATEST, arithmetic(arena, FUNCTION_LEAST, mean, greatest),
                      least);
}

static Expression *deviation(WindowStack *windows, Expression *value, Expression *filter)
{
    Arena *arena = windows->query->arena;
    Type type = value->type;
    Ordering none = {0};
    Expression *mean =
        over_group(windows, none, "mean", filtered(arena, AGGREGATE_AVERAGE, type, value, filter));
    Expression *greatest =
        over_group(windows, none, "greatest", filtered(arena, AGGREGATE_MAX, type, value, filter));
    Expression *least =
        over_group(windows, none, "least", filtered(arena, AGGREGATE_MIN, type, value, filter));
    return arithmetic(arena, FUNCTION_SUBTRACT, value, mean_within(arena, mean, least, greatest));
}

static Expression *expand_comoment(WindowStack *windows, const Expression *aggregate)
{
    Arena *arena = windows->query->arena;
    Expression *x = deviation(windows, aggregate->arguments.items[0], aggregate->filter);
    Expression *y = deviation(windows, aggregate->arguments.items[1], aggregate->filter);
    return filtered(arena, AGGREGATE_SUM, aggregate->type,
                    arithmetic(arena, FUNCTION_MULTIPLY, x, y), aggregate->filter);
}

static Expression *expand_concatenation(WindowStack *windows, const Expression *aggregate)
{
    Arena *arena = windows->query->arena;
    Ordering order = {0};
    size_t first = own_arguments(aggregate).count;
    FOR_EACH (direction, aggregate->directions) {
        Expression *key = aggregate->arguments.items[first + direction_index];
        PUSH(arena, order.keys, only_if(arena, aggregate->filter, key));
        PUSH(arena, order.directions, direction);
    }
    order = then_by_position(windows, order);
    return expression_aggregate(
        arena, AGGREGATE_ANY, aggregate->type,
        over_group(windows, order, "text", without_order(arena, aggregate)));
}

Expression *expand_holistic(WindowStack *windows, Expression *aggregate)
{
    if (aggregate->distinct && (is_holistic(aggregate) || aggregate->directions.count > 0))
        aggregate = without_repeats(windows, aggregate, (Ordering){0});
    aggregate = without_idle_order(windows->query->arena, aggregate);
    switch (aggregate->aggregate) {
    case AGGREGATE_COMOMENT: return expand_comoment(windows, aggregate);
    case AGGREGATE_CONCATENATE: return expand_concatenation(windows, aggregate);
    default: return aggregate;
    }
}

Expression *in_input_order(WindowStack *windows, Expression *aggregate)
{
    return depends_on_order(aggregate) ? with_more_order(windows->query->arena, aggregate,
                                                         then_by_position(windows, (Ordering){0}))
                                       : aggregate;
}
