/* A window over the group tells each row what the whole group is like, after which an
 * ordinary aggregate will do:
 *
 *   comoment   the mean is known, so the products of deviations are summed
 *   first      the least rank is known, so a filter passes the one row that has it
 *   quantile   the row's number in order and the count are known, and likewise
 *   concatenate  every row has the whole text, and any of them gives it */

#include "passes/plan/holistic.h"

#include "passes/plan/properties.h"

/* A rank is a key of up to 65 bits above a position of this many. */
enum { POSITION_BITS = 61, KEY_BITS = 65 };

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

/* Whether its order fits in a number beside a row's position. */
static bool has_rank(const Expression *aggregate)
{
    size_t keys = aggregate->directions.count;
    return keys == 0 ||
           (keys == 1 &&
            machine_size(type_machine(LAST(aggregate->arguments)->type)) <= sizeof(int64_t));
}

static Expression *arithmetic(Arena *arena, Function function, Expression *left, Expression *right)
{
    return expression_binary(arena, function, left->type, left, right);
}

static Expression *huge(Arena *arena, Int128 value)
{
    return expression_integer(arena, TYPE(HUGEINT), value);
}

static Expression *rank_without_position(Arena *arena, const Expression *aggregate)
{
    if (aggregate->directions.count == 0)
        return huge(arena, 0);
    Direction direction = LAST(aggregate->directions);
    Expression *key = expression_ordinal(arena, LAST(aggregate->arguments), 0);
    if (direction.descending)
        key = arithmetic(arena, FUNCTION_SUBTRACT, huge(arena, 0), key);
    Int128 beyond = (Int128)1 << (KEY_BITS - 1);
    key = arithmetic(arena, FUNCTION_COALESCE, key,
                     huge(arena, direction.nulls_first ? -beyond : beyond));
    return arithmetic(arena, FUNCTION_MULTIPLY, key, huge(arena, (Int128)1 << POSITION_BITS));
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

/* The aggregate's sort keys, with the rows that fail `counts` last. */
static Ordering order_of(Arena *arena, const Expression *aggregate, Expression *counts)
{
    Ordering order = {0};
    if (counts) {
        PUSH(arena, order.keys, only_if(arena, counts, bigint(arena, 0)));
        PUSH(arena, order.directions, (Direction){0});
    }
    size_t first = own_arguments(aggregate).count;
    FOR_EACH (direction, aggregate->directions) {
        PUSH(
            arena, order.keys,
            only_if(arena, aggregate->filter, aggregate->arguments.items[first + direction_index]));
        PUSH(arena, order.directions, direction);
    }
    return order;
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

static Expression *value_where(Arena *arena, const Expression *aggregate, Expression *own,
                               Expression *wanted)
{
    return filtered(
        arena, AGGREGATE_ANY, aggregate->type, aggregate->arguments.items[0],
        both(arena, aggregate->filter, expression_test(arena, FUNCTION_EQUAL, own, wanted)));
}

/* Without a rank the rows must be sorted. */
static Expression *expand_choice(WindowStack *windows, const Expression *aggregate)
{
    Arena *arena = windows->query->arena;
    Expression *filter = aggregate->filter;
    bool first = aggregate->aggregate == AGGREGATE_FIRST;
    if (has_rank(aggregate)) {
        Expression *rank =
            arithmetic(arena, FUNCTION_ADD, rank_without_position(arena, aggregate),
                       expression_cast(arena, input_position(windows), TYPE(HUGEINT)));
        Expression *best =
            filtered(arena, first ? AGGREGATE_MIN : AGGREGATE_MAX, rank->type, rank, filter);
        return value_where(arena, aggregate, only_if(arena, filter, rank),
                           over_group(windows, (Ordering){0}, "rank", best));
    }
    Ordering order = then_by_position(windows, order_of(arena, aggregate, filter));
    Expression *wanted =
        first ? bigint(arena, 1)
              : over_group(windows, order, "count",
                           filtered(arena, AGGREGATE_COUNT, TYPE(BIGINT), NULL, filter));
    return value_where(arena, aggregate, add_row_number(windows, windows->partition, order),
                       wanted);
}

/* Counted from 1. */
static Expression *quantile_number(Arena *arena, const Expression *aggregate, Expression *count)
{
    Expression *place = expression_binary(arena, FUNCTION_QUANTILE_PLACE, TYPE(BIGINT),
                                          bigint(arena, aggregate->aggregate), count);
    PUSH(arena, place->arguments, aggregate->arguments.items[1]);
    return arithmetic(arena, FUNCTION_ADD, place, bigint(arena, 1));
}

static Expression *expand_quantile(WindowStack *windows, const Expression *aggregate)
{
    Arena *arena = windows->query->arena;
    Expression *value = aggregate->arguments.items[0], *counts = aggregate->filter;
    if (may_be_null(windows->top, value)) {
        Expression *is_null =
            expression_unary(arena, FUNCTION_IS_NULL, TYPE(BOOLEAN), only_if(arena, counts, value));
        counts = expression_unary(arena, FUNCTION_NOT, TYPE(BOOLEAN), is_null);
    }
    Ordering order = order_of(arena, aggregate, counts);
    Expression *count = over_group(windows, order, "count",
                                   filtered(arena, AGGREGATE_COUNT, TYPE(BIGINT), NULL, counts));
    return value_where(arena, aggregate, add_row_number(windows, windows->partition, order),
                       quantile_number(arena, aggregate, count));
}

static Expression *expand_concatenation(WindowStack *windows, const Expression *aggregate)
{
    Arena *arena = windows->query->arena;
    Ordering order = then_by_position(windows, order_of(arena, aggregate, NULL));
    return expression_aggregate(
        arena, AGGREGATE_ANY, aggregate->type,
        over_group(windows, order, "text", without_order(arena, aggregate)));
}

Expression *reduce_to_accumulators(WindowStack *windows, Expression *aggregate)
{
    /* Numbering the rows comes first, as it must lie under every window. */
    if (depends_on_order(aggregate))
        input_position(windows);
    if (aggregate->distinct && (is_holistic(aggregate) || aggregate->directions.count > 0))
        aggregate = without_repeats(windows, aggregate, (Ordering){0});
    aggregate = without_idle_order(windows->query->arena, aggregate);
    if (!is_holistic(aggregate))
        return aggregate;
    switch (aggregate->aggregate) {
    case AGGREGATE_COMOMENT: return expand_comoment(windows, aggregate);
    case AGGREGATE_FIRST:
    case AGGREGATE_LAST: return expand_choice(windows, aggregate);
    case AGGREGATE_CONCATENATE: return expand_concatenation(windows, aggregate);
    default: return expand_quantile(windows, aggregate);
    }
}
