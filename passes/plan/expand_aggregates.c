/* Leaves only the aggregates and window calls that lowering knows, by writing each in
 * terms of the other.
 *
 * A variance or a concatenation becomes windows under a plain aggregate (holistic.c). A window over
 * whole partitions needs no sort: it becomes an aggregate that is joined back. One whose
 * answer no totals or tree hold joins each row with the rows of its frame, and
 * aggregates those. The inputs of UNION in a recursion lose their duplicates here too.
 *
 * These rewrites share their input, so they come after unnesting. */

#include "passes/passes.h"
#include "passes/plan/domain.h"
#include "passes/plan/holistic.h"

static Plan *expand_window(Query *query, Plan *window);
static bool needs_sorting(const Plan *window);

/* Expands the windows that have been put on `base`. */
static Plan *expand_stack(Query *query, Plan *plan, const Plan *base)
{
    if (plan == base)
        return plan;
    plan->input = expand_stack(query, plan->input, base);
    return plan->kind == PLAN_WINDOW ? expand_window(query, plan) : plan;
}

/* Returns a computation of the columns that have left the aggregate for sums. */
static Plan *prefer_sums(Query *query, Plan *aggregate)
{
    Plan *above = plan_create(query, PLAN_COMPUTE, aggregate);
    ColumnSet moved = {.arena = query->arena};
    for (size_t index = aggregate->key_count, given = aggregate->columns.count; index < given;
         index++) {
        Expression *value =
            comoment_from_sums(query, aggregate, aggregate->expressions.items[index]);
        if (!value)
            continue;
        PUSH(query->arena, above->columns, aggregate->columns.items[index]);
        PUSH(query->arena, above->expressions, value);
        set_add(&moved, LAST(above->columns));
    }
    drop_definitions(aggregate, &moved);
    return above;
}

/* Whether there is one window, which needs no order. */
static bool only_asks_about_groups(const WindowStack *windows)
{
    const Plan *top = windows->top;
    return top != windows->base && top->input == windows->base && !needs_sorting(top);
}

static Plan *expand_aggregate(Query *query, Plan *aggregate)
{
    Plan *above = prefer_sums(query, aggregate);
    WindowStack windows = {query, aggregate->input, aggregate->input,
                           expression_slice(aggregate->expressions, 0, aggregate->key_count)};
    Expression **calls = aggregate->expressions.items;
    for (size_t index = aggregate->key_count; index < aggregate->expressions.count; index++)
        calls[index] = expand_holistic(&windows, calls[index]);
    if (windows.top != windows.base && !only_asks_about_groups(&windows))
        for (size_t index = aggregate->key_count; index < aggregate->expressions.count; index++)
            calls[index] = in_input_order(&windows, calls[index]);
    aggregate->input = windows.top;
    if (aggregate->key_count > 0 && only_asks_about_groups(&windows))
        above->input = aggregate_in_two_passes(query, aggregate);
    else
        aggregate->input = expand_stack(query, windows.top, windows.base);
    return above->columns.count > 0 ? above : above->input;
}

static bool frames_can_answer(const Expression *aggregate)
{
    return !aggregate->distinct &&
           !(aggregate->aggregate == AGGREGATE_CONCATENATE && aggregate->directions.count > 0);
}

static bool is_over_partition(const Expression *call)
{
    return call->window == WINDOW_AGGREGATE && call->frame.start == EDGE_UNBOUNDED &&
           call->frame.end == EDGE_UNBOUNDED;
}

static Ordering order_of_window(const Plan *window)
{
    return (Ordering){window_order(window), window->directions};
}

static Expression *with_aggregate(Arena *arena, const Expression *call, Expression *aggregate)
{
    Expression *changed =
        expression_window(arena, WINDOW_AGGREGATE, call->type, (ExpressionList){&aggregate, 1, 0});
    window_set_frame(changed, call->frame, window_offset(call, false), window_offset(call, true));
    return changed;
}

/* A frame that only grows has a value once it has the first row with it. */
static void simplify_aggregates(Query *query, Plan *window)
{
    WindowStack windows = {query, window->input, window->input, window_partition(window)};
    for (size_t index = 0; index < window->columns.count; index++) {
        Expression *call = window->expressions.items[index];
        if (call->window != WINDOW_AGGREGATE)
            continue;
        Expression *aggregate = without_idle_order(query->arena, call->arguments.items[0]);
        if (aggregate->distinct && call->frame.start == EDGE_UNBOUNDED && !is_over_partition(call))
            aggregate = without_repeats(&windows, aggregate, order_of_window(window));
        window->expressions.items[index] = with_aggregate(query->arena, call, aggregate);
    }
    window->input = windows.top;
}

typedef struct {
    ColumnList columns;
    ExpressionList calls;
} Calls;

static Calls take_calls(Arena *arena, Plan *window, bool (*is_taken)(const Expression *call))
{
    Calls taken = {0};
    ColumnList columns = {0};
    ExpressionList expressions = {0};
    FOR_EACH (expression, window->expressions) {
        bool is_call = expression_index < window->columns.count,
             takes = is_call && is_taken(expression);
        PUSH(arena, *(takes ? &taken.calls : &expressions), expression);
        if (is_call)
            PUSH(arena, *(takes ? &taken.columns : &columns),
                 window->columns.items[expression_index]);
    }
    window->columns = columns;
    window->expressions = expressions;
    return taken;
}

/* Has the call's aggregate define its column in `groups`, over rows that have been renamed. */
static void aggregate_in(Query *query, Plan *groups, Column *column, const Expression *call,
                         Ordering order, const Substitution *renaming)
{
    Expression *aggregate = call->arguments.items[0];
    if (depends_on_order(aggregate) && !aggregate->distinct)
        aggregate = with_more_order(query->arena, aggregate, order);
    PUSH(query->arena, groups->columns, column);
    PUSH(query->arena, groups->expressions, substitute(query->arena, aggregate, renaming));
}

static Plan *join_with_partitions(Query *query, Plan *plan, const Plan *window, Calls taken)
{
    Arena *arena = query->arena;
    Substitution renaming = {0};
    Plan *rows = share_plan(query, plan, "partitioned");
    Plan *groups = plan_create(query, PLAN_AGGREGATE, read_again(query, rows, &renaming));
    ExpressionList conditions = {0}, partition = window_partition(window);
    FOR_EACH (key, partition) {
        Column *grouped = add_group_key(query, groups, substitute(arena, key, &renaming));
        PUSH(arena, conditions,
             expression_test(arena, FUNCTION_NOT_DISTINCT, key, expression_column(arena, grouped)));
    }
    FOR_EACH (call, taken.calls)
        aggregate_in(query, groups, AT(taken.columns, call_index), call, order_of_window(window),
                     &renaming);
    return plan_join(query, JOIN_INNER, rows, expand_aggregate(query, groups), conditions);
}

/* `model` gives the frame, for the functions that have one. */
static Expression *add_position(Query *query, Plan *window, WindowFunction function,
                                const Expression *model)
{
    Expression *call = expression_window(query->arena, function, TYPE(BIGINT), (ExpressionList){0});
    if (model)
        window_set_frame(call, model->frame, window_offset(model, false),
                         window_offset(model, true));
    return expression_column(query->arena,
                             plan_define(query, window, model ? "edge" : "position", call));
}

static Plan *join_with_frames(Query *query, Plan *window, Calls taken)
{
    Arena *arena = query->arena;
    Expression *position = add_position(query, window, WINDOW_POSITION, NULL);
    ExpressionList starts = {0}, ends = {0};
    FOR_EACH (call, taken.calls) {
        PUSH(arena, starts, add_position(query, window, WINDOW_FRAME_START, call));
        PUSH(arena, ends, add_position(query, window, WINDOW_FRAME_END, call));
    }
    Plan *rows = share_plan(query, window, "framed"), *plan = rows;
    FOR_EACH (call, taken.calls) {
        Substitution owner = {0}, member = {0};
        Plan *pairs = plan_join(query, JOIN_INNER, read_again(query, rows, &owner), NULL,
                                (ExpressionList){0});
        pairs->right = read_again(query, rows, &member);
        Expression *place = substitute(arena, position, &member);
        PUSH(arena, pairs->expressions,
             expression_test(arena, FUNCTION_GREATER_EQUAL, place,
                             substitute(arena, AT(starts, call_index), &owner)));
        PUSH(arena, pairs->expressions,
             expression_test(arena, FUNCTION_LESS, place,
                             substitute(arena, AT(ends, call_index), &owner)));

        Plan *groups = plan_create(query, PLAN_AGGREGATE, pairs);
        Column *key = add_group_key(query, groups, substitute(arena, position, &owner));
        Ordering in_frame = {{&position, 1, 0}, {&(Direction){0}, 1, 0}};
        aggregate_in(query, groups, AT(taken.columns, call_index), call, in_frame, &member);
        Plan *join = plan_join(query, JOIN_LEFT, plan, NULL, (ExpressionList){0});
        PUSH(arena, join->expressions,
             expression_test(arena, FUNCTION_EQUAL, position, expression_column(arena, key)));
        plan = count_missing_groups(query, join, groups);
        join->right = expand_aggregate(query, groups);
    }
    return plan;
}

/* An order of its own is cheaper to follow once for a group than for each row. */
static bool needs_groups(const Expression *call)
{
    return is_over_partition(call) &&
           (call->arguments.items[0]->distinct || call->arguments.items[0]->directions.count > 0);
}

static bool needs_pairs(const Expression *call)
{
    return call->window == WINDOW_AGGREGATE && !frames_can_answer(call->arguments.items[0]);
}

static bool needs_sorting(const Plan *window)
{
    for (size_t index = 0; index < window->columns.count; index++) {
        const Expression *call = window->expressions.items[index];
        if (!is_over_partition(call) ||
            call->arguments.items[0]->aggregate == AGGREGATE_CONCATENATE)
            return true;
    }
    return window->directions.count > 0;
}

static Plan *expand_window(Query *query, Plan *window)
{
    simplify_aggregates(query, window);
    Calls grouped =
        take_calls(query->arena, window, needs_sorting(window) ? needs_groups : is_over_partition);
    Calls paired = take_calls(query->arena, window, needs_pairs);
    Plan *plan = paired.calls.count > 0      ? join_with_frames(query, window, paired)
                 : window->columns.count > 0 ? window
                                             : window->input;
    return grouped.calls.count > 0 ? join_with_partitions(query, plan, window, grouped) : plan;
}

static Plan *distinct_rows(Query *query, Plan *recursion, Plan *input, size_t first)
{
    Plan *distinct = plan_create(query, PLAN_AGGREGATE, input);
    for (size_t index = first; index < first + recursion->columns.count; index++)
        recursion->expressions.items[index] = expression_column(
            query->arena, add_group_key(query, distinct, recursion->expressions.items[index]));
    return distinct;
}

static Plan *expand(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, expand);
    if (plan->kind == PLAN_RECURSION && plan->distinct) {
        plan->input = distinct_rows(query, plan, plan->input, 0);
        plan->right = distinct_rows(query, plan, plan->right, plan->columns.count);
    }
    return plan->kind == PLAN_AGGREGATE ? expand_aggregate(query, plan)
           : plan->kind == PLAN_WINDOW  ? expand_window(query, plan)
                                        : plan;
}

void expand_aggregates(Query *query)
{
    rewrite_plans(query, expand);
}
