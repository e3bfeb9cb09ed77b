/* The aggregates that depend on an order: those that pick one row, the quantiles,
 * and string_agg. */

#include "frontend/group_calls.h"

/* Makes `key` the first sort key. */
static void order_by(GroupCall *call, Expression *key, bool descending)
{
    Ordering order = {0};
    PUSH(call->arena, order.keys, key);
    PUSH(call->arena, order.directions, (Direction){.descending = descending});
    FOR_EACH (later, call->order.keys) {
        PUSH(call->arena, order.keys, later);
        PUSH(call->arena, order.directions, call->order.directions.items[later_index]);
    }
    call->order = order;
}

/* In its own order, a window finds either end of a frame without a search. */
static Expression *pick_end(GroupCall call, Aggregate end)
{
    Arena *arena = call.arena;
    Expression *value = settle_null(arena, call.arguments.items[0]);
    if (call.plan->kind == PLAN_WINDOW && call.order.keys.count == 0 && !call.filter) {
        Expression *position = bigint_constant(arena, end == AGGREGATE_FIRST ? 1 : -1);
        return window_part(&call, WINDOW_NTH, value->type, ARGUMENTS(arena, value, position));
    }
    if (call.ignores_nulls)
        skip_nulls(&call, value);
    call.distinct = false;
    return aggregate_part(&call, end, value->type, ARGUMENTS(arena, value));
}

Expression *first_value(GroupCall call)
{
    return pick_end(call, AGGREGATE_FIRST);
}

Expression *last_value(GroupCall call)
{
    return pick_end(call, AGGREGATE_LAST);
}

static Expression *any_value(GroupCall call)
{
    call.ignores_nulls = true;
    if (call.plan->kind == PLAN_WINDOW || call.order.keys.count > 0)
        return first_value(call);
    Expression *value = settle_null(call.arena, call.arguments.items[0]);
    call.distinct = false;
    return aggregate_part(&call, AGGREGATE_ANY, value->type, ARGUMENTS(call.arena, value));
}

static Expression *value_at_extreme(GroupCall call, bool is_greatest, bool skips_null_values)
{
    Expression *key = settle_null(call.arena, call.arguments.items[1]);
    skip_nulls(&call, key);
    order_by(&call, key, is_greatest);
    call.ignores_nulls = skips_null_values;
    return first_value(call);
}

static Expression *arg_min(GroupCall call)
{
    return value_at_extreme(call, false, true);
}

static Expression *arg_max(GroupCall call)
{
    return value_at_extreme(call, true, true);
}

static Expression *arg_min_null(GroupCall call)
{
    return value_at_extreme(call, false, false);
}

static Expression *arg_max_null(GroupCall call)
{
    return value_at_extreme(call, true, false);
}

static void check_constant(const GroupCall *call, const Expression *value, const char *role)
{
    if (reads_columns(value))
        fail(call->arena, ERROR_QUERY, value->span, "the %s of %s must be a constant", role,
             call->name);
}

/* A NULL separator leaves no text to join. */
static Expression *string_agg(GroupCall call)
{
    Arena *arena = call.arena;
    Expression *separator =
        call.arguments.count == 2 ? LAST(call.arguments) : text_constant(arena, ",");
    if (separator->type.kind != TYPE_TEXT && separator->type.kind != TYPE_NULL)
        return NULL;
    check_constant(&call, separator, "separator");
    if (!is_text_literal(separator) || separator->is_parameter || separator->is_null) {
        skip_nulls(&call, separator);
        separator = combine(&call, "coalesce", separator, text_constant(arena, ""));
    }
    Expression *text = convert(arena, call.arguments.items[0], TYPE(TEXT));
    return aggregate_part(&call, AGGREGATE_CONCATENATE, TYPE(TEXT),
                          ARGUMENTS(arena, text, separator));
}

typedef struct {
    Expression *value, *fraction;
    bool descending;
} Quantile;

/* A DECIMAL literal stays one, since it places a discrete quantile exactly.
 * A negative one counts from the greatest value. */
static void bind_fraction(const GroupCall *call, Quantile *quantile, Expression *fraction)
{
    Arena *arena = call->arena;
    const char *complaint =
        arena_format(arena, "the fraction of %s must be from 0 to 1", call->name);
    check_constant(call, fraction, "fraction");
    if (fraction->kind == EXPRESSION_CONSTANT && !fraction->is_parameter &&
        !type_is_float(fraction->type)) {
        Int128 digits = fraction->value.integer, one = power_of_ten(fraction->type.scale);
        if (fraction->is_null || digits < -one || digits > one)
            fail(arena, ERROR_QUERY, fraction->span, "%s", complaint);
        quantile->descending ^= digits < 0;
        quantile->fraction =
            expression_integer(arena, as_decimal(fraction->type), digits < 0 ? -digits : digits);
        return;
    }
    fraction = convert(arena, fraction, TYPE(DOUBLE));
    Expression *is_valid =
        combine(call, "AND", combine(call, ">=", fraction, bigint_constant(arena, 0)),
                combine(call, "<=", fraction, bigint_constant(arena, 1)));
    is_valid = combine(call, "AND", is_valid, is_not_null(arena, fraction, call->span));
    quantile->fraction = require(arena, fraction, is_valid, complaint, fraction->span);
}

static Expression *one_half(Arena *arena)
{
    return expression_integer(arena, type_decimal(1, 1), 5);
}

/* Reads (value, fraction), (value) or (fraction) WITHIN GROUP (ORDER BY value). */
static bool read_quantile(const GroupCall *call, Quantile *quantile)
{
    ExpressionList arguments = call->arguments, keys = call->order.keys;
    bool is_within_group = arguments.count == 1 && keys.count > 0;
    Expression *fraction =
        arguments.count == 2 || is_within_group ? LAST(arguments) : one_half(call->arena);
    if (!may_be_number(fraction) || (is_within_group && keys.count > 1))
        return false;
    quantile->value = is_within_group ? keys.items[0] : arguments.items[0];
    quantile->descending = keys.count > 0 && call->order.directions.items[0].descending;
    bind_fraction(call, quantile, fraction);
    return true;
}

static Expression *quantile_part(GroupCall call, Aggregate aggregate, Quantile quantile)
{
    call.order = (Ordering){0};
    order_by(&call, quantile.value, quantile.descending);
    return aggregate_part(&call, aggregate, quantile.value->type,
                          ARGUMENTS(call.arena, quantile.value, quantile.fraction));
}

static Expression *discrete_quantile(GroupCall call)
{
    Quantile quantile;
    if (!read_quantile(&call, &quantile))
        return NULL;
    quantile.value = settle_null(call.arena, quantile.value);
    return quantile_part(call, AGGREGATE_QUANTILE, quantile);
}

/* The DOUBLE that lies `share` of the way from one number to another. */
static Expression *weigh(const GroupCall *call, Expression *low, Expression *high,
                         Expression *share)
{
    Expression *rest = combine(call, "-", bigint_constant(call->arena, 1), share);
    return combine(call, "+", combine(call, "*", low, rest), combine(call, "*", high, share));
}

/* As in DuckDB, a DECIMAL of up to 18 digits is cut toward `low`, and a wider one toward zero. */
static Expression *interpolate_decimal(const GroupCall *call, Expression *low, Expression *high,
                                       Expression *share)
{
    Arena *arena = call->arena;
    Type type = low->type;
    Expression *start = relabel(call, low, TYPE(HUGEINT)), *zero = bigint_constant(arena, 0);
    Expression *step =
        combine(call, "*", combine(call, "-", relabel(call, high, TYPE(HUGEINT)), start), share);
    Expression *below =
        combine(call, "+", start, convert(arena, apply_to(call, "floor", step), TYPE(HUGEINT)));
    Expression *above =
        combine(call, "+", start, convert(arena, apply_to(call, "ceil", step), TYPE(HUGEINT)));
    Expression *goes_up =
        combine(call, "<", type_machine(type) == MACHINE_I128 ? below : step, zero);
    return relabel(call, when(call, goes_up, above, below), type);
}

static Expression *interpolate(const GroupCall *call, Expression *low, Expression *high,
                               Expression *share)
{
    Type type = low->type;
    if (type.kind == TYPE_DECIMAL)
        return interpolate_decimal(call, low, high, share);
    if (is_number(type))
        return convert(call->arena, weigh(call, low, high, share),
                       type.kind == TYPE_FLOAT ? type : TYPE(DOUBLE));
    Expression *time =
        weigh(call, relabel(call, low, TYPE(BIGINT)), relabel(call, high, TYPE(BIGINT)), share);
    return relabel(call, convert(call->arena, apply_to(call, "round", time), TYPE(BIGINT)), type);
}

/* The value in a type that has points between any two, or null if there is none. */
static Expression *as_continuous(Arena *arena, Expression *value)
{
    if (value->type.kind == TYPE_NULL)
        return convert(arena, value, TYPE(DOUBLE));
    return is_number(value->type) ? value : as_microseconds(arena, value);
}

static Expression *continuous_quantile(GroupCall call)
{
    Arena *arena = call.arena;
    Quantile quantile;
    if (!read_quantile(&call, &quantile))
        return NULL;
    quantile.value = as_continuous(arena, quantile.value);
    if (!quantile.value)
        return NULL;
    quantile.fraction = convert(arena, quantile.fraction, TYPE(DOUBLE));
    Expression *low = quantile_part(call, AGGREGATE_QUANTILE_BELOW, quantile);
    Expression *high = quantile_part(call, AGGREGATE_QUANTILE_ABOVE, quantile);

    call.order = (Ordering){0};
    Expression *last =
        combine(&call, "-", count_part(&call, quantile.value), bigint_constant(arena, 1));
    Expression *position = combine(&call, "*", last, quantile.fraction);
    Expression *share = combine(&call, "-", position, apply_to(&call, "floor", position));
    Expression *is_between = combine(&call, ">", share, bigint_constant(arena, 0));
    return when(&call, is_between, interpolate(&call, low, high, share), low);
}

static Expression *median(GroupCall call)
{
    Expression *value = call.arguments.items[0];
    return as_continuous(call.arena, value) ? continuous_quantile(call) : discrete_quantile(call);
}

static void check_within_group(const GroupCall *call)
{
    if (call->order.keys.count != 1)
        fail(call->arena, ERROR_QUERY, call->span,
             "%s needs WITHIN GROUP (ORDER BY value), with one value", call->name);
}

static Expression *discrete_percentile(GroupCall call)
{
    check_within_group(&call);
    return discrete_quantile(call);
}

static Expression *continuous_percentile(GroupCall call)
{
    check_within_group(&call);
    return continuous_quantile(call);
}

const GroupFunction ordered_aggregates[] = {
    {"any_value", any_value, 1, 1, TAKES_ORDER, "T -> T",
     "any_value(x): One that is not NULL. With `ORDER BY`, the first such"},
    {"first", first_value, 1, 1, TAKES_ORDER | TAKES_IGNORE_NULLS, "T -> T",
     "first(x ORDER BY ...): `x` in the first row, even if it is NULL"},
    {"last", last_value, 1, 1, TAKES_ORDER | TAKES_IGNORE_NULLS, "T -> T",
     "last(x ORDER BY ...): `x` in the last row, even if it is NULL"},
    {"arg_min", arg_min, 2, 2, TAKES_ORDER, "T, U -> T",
     "arg_min(x, key): `x` in the row with the least `key`, of those where neither is NULL"},
    {"arg_max", arg_max, 2, 2, TAKES_ORDER, "T, U -> T",
     "arg_max(x, key): `x` in the row with the greatest `key`, of those where neither is NULL"},
    {"arg_min_null", arg_min_null, 2, 2, TAKES_ORDER, "T, U -> T",
     "arg_min_null(x, key): As `arg_min`, but `x` may be NULL"},
    {"arg_max_null", arg_max_null, 2, 2, TAKES_ORDER, "T, U -> T",
     "arg_max_null(x, key): As `arg_max`, but `x` may be NULL"},
    {"string_agg", string_agg, 1, 2, TAKES_ORDER, "T, TEXT = ',' -> TEXT",
     "string_agg(x, separator ORDER BY ...): The values as text, with a constant between them"},
    {"median", median, 1, 1, 0, "T -> T",
     "median(x): `quantile_cont(x, 0.5)` where that applies, or else `quantile_disc(x, 0.5)`"},
    {"quantile_disc", discrete_quantile, 1, 2, TAKES_ORDER, "T, DOUBLE = 0.5 -> T",
     "quantile_disc(x, q): The least value with a constant share `q` of all at or below it"},
    {"quantile_cont", continuous_quantile, 1, 2, TAKES_ORDER, "T, DOUBLE = 0.5 -> T",
     "quantile_cont(x, q): Interpolated between two numbers or times. A DOUBLE of integers"},
    {"percentile_disc", discrete_percentile, 1, 1, TAKES_ORDER, "DOUBLE -> T",
     "percentile_disc(q) WITHIN GROUP (ORDER BY x): `quantile_disc(x, q)`"},
    {"percentile_cont", continuous_percentile, 1, 1, TAKES_ORDER, "DOUBLE -> T",
     "percentile_cont(q) WITHIN GROUP (ORDER BY x): `quantile_cont(x, q)`"},
    {0},
};
