/* Grouping sets arrive as one aggregate over its input crossed with the sets' numbers, which
 * looks every row up once per set. This gives each set an aggregate of its own, over the groups
 * of the narrowest set that has all of its keys. A rollup then shrinks from level to level.
 *
 * It is valid when each aggregate can be applied to its own results. */

#include "passes/lower/evaluate.h"
#include "passes/passes.h"
#include "passes/plan/estimate.h"

/* Each set has kernels of its own to compile. */
enum { MOST_SETS = 16, FEWEST_ROWS = 1000 };

typedef struct {
    ExpressionList keys; /* each a column of the input, or a constant */
    ColumnSet grouped;
    size_t width;

    Plan *reader; /* of its groups */
    /* Over `reader`: a value for each column of the aggregate. */
    ExpressionList values;
} Set;

typedef LIST(Set) SetList;

static bool reads_nothing(Arena *arena, const Expression *expression)
{
    return list_reads(arena, expression).count == 0 && !has_unbound_parameter(expression);
}

/* What a key comes to once the set's number is known: a constant, a column, or else null. */
static Expression *settle_key(Query *query, Expression *key)
{
    ExpressionList arguments = key->arguments;
    if (!expression_is_call(key, FUNCTION_CASE) || arguments.count != 3 ||
        !reads_nothing(query->arena, arguments.items[0]) || can_fail(query, arguments.items[0]))
        return key->kind == EXPRESSION_COLUMN || key->kind == EXPRESSION_CONSTANT ? key : NULL;
    const Expression *holds = evaluate_constant(query, arguments.items[0]);
    return settle_key(query, arguments.items[!holds->is_null && holds->value.integer ? 1 : 2]);
}

/* Widest first. There are none if a key does not settle. */
static SetList find_sets(Query *query, const Plan *aggregate, const Plan *numbers)
{
    Arena *arena = query->arena;
    SetList sets = {0};
    FOR_EACH (number, numbers->expressions) {
        Substitution known = {numbers->columns, {&number, 1, 0}};
        Set set = {.grouped = {.arena = arena}};
        for (size_t index = 0; index < aggregate->key_count; index++) {
            Expression *key =
                settle_key(query, substitute(arena, aggregate->expressions.items[index], &known));
            if (!key)
                return (SetList){0};
            PUSH(arena, set.keys, key);
            add_reads(&set.grouped, key);
            set.width += key->kind == EXPRESSION_COLUMN;
        }
        size_t place = sets.count;
        while (place > 0 && sets.items[place - 1].width < set.width)
            place--;
        PUSH_AT(arena, sets, place, set);
    }
    return sets;
}

static bool applies_to_its_results(const Expression *aggregate, const Column *number)
{
    Aggregate kind = aggregate->aggregate;
    return (kind == AGGREGATE_SUM || kind == AGGREGATE_MIN || kind == AGGREGATE_MAX ||
            kind == AGGREGATE_ANY) &&
           !aggregate->distinct && !aggregate->filter &&
           aggregate->arguments.items[0]->kind == EXPRESSION_COLUMN &&
           aggregate->arguments.items[0]->column != number;
}

/* Rows of two sets must not fall in one group. */
static bool is_grouped_by_number(const Plan *aggregate, const Plan *numbers)
{
    FOR_EACH (number, numbers->expressions)
        if (number->kind != EXPRESSION_CONSTANT || number->is_parameter ||
            expression_listed(expression_slice(numbers->expressions, 0, number_index), number))
            return false;
    for (size_t index = 0; index < aggregate->key_count; index++)
        if (aggregate->expressions.items[index]->column == numbers->columns.items[0])
            return numbers->columns.items[0]->type.kind == TYPE_BIGINT;
    return false;
}

static bool can_split(const Plan *aggregate, const Plan *numbers)
{
    if (numbers->kind != PLAN_VALUES || numbers->columns.count != 1 ||
        numbers->row_count > MOST_SETS || !is_grouped_by_number(aggregate, numbers))
        return false;
    for (size_t index = aggregate->key_count; index < aggregate->columns.count; index++)
        if (!applies_to_its_results(aggregate->expressions.items[index], numbers->columns.items[0]))
            return false;
    return true;
}

static bool has_one_row_per_group(const Plan *input, const Set *set)
{
    while (input->kind == PLAN_COMPUTE || input->kind == PLAN_FETCH)
        input = input->input;
    if (input->kind != PLAN_AGGREGATE)
        return false;
    for (size_t index = 0; index < input->key_count; index++)
        if (!set_contains(&set->grouped, input->columns.items[index]))
            return false;
    return true;
}

static bool has_keys_of(const Set *wider, const Set *set)
{
    FOR_EACH (key, set->keys)
        if (key->kind == EXPRESSION_COLUMN && key->column != AT(wider->keys, key_index)->column)
            return false;
    return true;
}

/* The input, as a set that has the same keys and has not been grouped yet. */
static Set ungrouped(Arena *arena, const Plan *aggregate, Plan *reader, const Set *set)
{
    Set rows = {.reader = reader};
    FOR_EACH (expression, aggregate->expressions)
        PUSH(arena, rows.values,
             expression_index < aggregate->key_count ? AT(set->keys, expression_index)
                                                     : expression->arguments.items[0]);
    return rows;
}

/* Even a set without keys is grouped by one, so that no rows give no group. */
static void group_set(Query *query, const Plan *aggregate, Set *set, const Set *finer)
{
    Arena *arena = query->arena;
    Substitution renaming = {0};
    Plan *groups = plan_create(query, PLAN_AGGREGATE, read_again(query, finer->reader, &renaming));
    ExpressionList values = substitute_all(arena, finer->values, &renaming);
    if (set->width == 0)
        add_group_key(query, groups, set->keys.items[0]);
    FOR_EACH (whole, aggregate->expressions) {
        Expression *value = AT(values, whole_index);
        if (whole_index >= aggregate->key_count)
            value = expression_column(
                arena,
                plan_define(query, groups, AT(aggregate->columns, whole_index)->name,
                            expression_aggregate(arena, whole->aggregate, whole->type, value)));
        else if (AT(set->keys, whole_index)->kind == EXPRESSION_COLUMN)
            value = expression_column(arena, add_group_key(query, groups, value));
        else
            value = AT(set->keys, whole_index);
        PUSH(arena, set->values, value);
    }
    set->reader = share_plan(query, groups, arena_format(arena, "by_%zu_keys", set->width));
}

static void compute_sets(Query *query, const Plan *aggregate, Plan *input, SetList sets)
{
    Plan *reader = share_plan(query, input, "finest");
    for (Set *set = sets.items; set < sets.items + sets.count; set++) {
        Set finer = ungrouped(query->arena, aggregate, reader, set);
        if (has_one_row_per_group(input, set)) {
            set->reader = reader;
            FOR_EACH (value, finer.values)
                PUSH(query->arena, set->values,
                     expression_cast(query->arena, value,
                                     AT(aggregate->columns, value_index)->type));
            continue;
        }
        for (const Set *wider = sets.items; wider < set; wider++)
            finer = has_keys_of(wider, set) ? *wider : finer;
        group_set(query, aggregate, set, &finer);
    }
}

/* The widest set comes last, where its rows pass through only one union. */
static Plan *unite(Query *query, const Plan *aggregate, SetList sets)
{
    Arena *arena = query->arena;
    Substitution renaming = {0};
    Plan *last = read_again(query, sets.items[0].reader, &renaming);
    ExpressionList values = substitute_all(arena, sets.items[0].values, &renaming);
    Plan *plan = plan_create(query, sets.count > 1 ? PLAN_UNION : PLAN_COMPUTE, last);
    if (sets.count > 1) {
        plan->right = last;
        plan->input = unite(query, aggregate, (SetList){sets.items + 1, sets.count - 1, 0});
        FOR_EACH (column, plan->input->columns)
            PUSH(arena, plan->expressions, expression_column(arena, column));
    }
    FOR_EACH (column, aggregate->columns) {
        PUSH(arena, plan->columns, query_add_column(query, column->name, column->type));
        PUSH(arena, plan->expressions, AT(values, column_index));
    }
    return plan;
}

static Plan *split_in(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, split_in);
    const Plan *join = plan->input;
    if (plan->kind != PLAN_AGGREGATE || join->kind != PLAN_JOIN || join->join != JOIN_INNER ||
        join->expressions.count > 0)
        return plan;
    bool numbers_are_left = join->input->kind == PLAN_VALUES;
    Plan *numbers = numbers_are_left ? join->input : join->right,
         *input = numbers_are_left ? join->right : join->input;
    if (!can_split(plan, numbers) || estimate_rows(query, input) < FEWEST_ROWS)
        return plan;
    SetList sets = find_sets(query, plan, numbers);
    if (sets.count == 0)
        return plan;
    compute_sets(query, plan, input, sets);
    Plan *united = unite(query, plan, sets);
    united->columns = plan->columns;
    return united;
}

void split_sets(Query *query)
{
    rewrite_plans(query, split_in);
}
