/* Aggregates one input of a join before the join, by its join keys, when that
 * makes it much smaller. The aggregate above then combines the partial results.
 *
 * It is valid when the join is only on keys, the groups come from the other
 * input, and every aggregate reads this one and can be computed in parts. Each
 * row of the other input then meets the one partial result for just the rows
 * that it would have met. */

#include "passes/passes.h"
#include "passes/plan/estimate.h"
#include "passes/plan/partial.h"
#include "passes/remarks.h"

#define LEAST_REDUCTION 4.0

static bool can_split(Query *query, Expression *aggregate, const ColumnSet *side, bool padded)
{
    if (!has_partial_results(aggregate) || is_holistic(aggregate) || !reads_only(aggregate, side) ||
        can_fail(query, aggregate))
        return false;
    /* These can fail by themselves, on a group that the join would drop. */
    Type type = aggregate->arguments.count > 0 ? aggregate->arguments.items[0]->type : TYPE(BIGINT);
    if (type_machine(type) == MACHINE_I128 &&
        (aggregate->aggregate == AGGREGATE_SUM || aggregate->aggregate == AGGREGATE_AVERAGE ||
         type.kind == TYPE_INTERVAL))
        return false;
    /* A padded row has no partial result, so it must count for nothing. */
    return !padded || (aggregate->arguments.count == 1 &&
                       aggregate->arguments.items[0]->kind == EXPRESSION_COLUMN);
}

static bool is_worthwhile(Query *query, Plan *aggregate, JoinConditions conditions, bool left)
{
    Plan *join = aggregate->input, *side = left ? join->input : join->right;
    ColumnSet columns = offered_set(query->arena, side);
    FOR_EACH (expression, aggregate->expressions)
        if (expression_index < aggregate->key_count
                ? reads_any(expression, &columns)
                : !can_split(query, expression, &columns, join->join == JOIN_LEFT))
            return false;

    double groups = 1, rows = estimate_rows(query, side);
    FOR_EACH (key, conditions.keys)
        groups *= estimate_values(query, side, left ? key.left : key.right);
    return groups * LEAST_REDUCTION <= rows && 2 * estimate_rows(query, join) >= rows;
}

/* Returns a computation of the columns that the aggregate had, from its merged results. */
static Plan *merge_parts(Query *query, Plan *aggregate, Plan *partial)
{
    Arena *arena = query->arena;
    Plan *above = plan_create(query, PLAN_COMPUTE, aggregate);
    for (size_t index = aggregate->key_count, given = aggregate->columns.count; index < given;
         index++) {
        Expression *whole = aggregate->expressions.items[index];
        ExpressionList parts = merge_partial_results(query, aggregate, whole,
                                                     add_partial_results(query, partial, whole));
        PUSH(arena, above->columns, aggregate->columns.items[index]);
        PUSH(arena, above->expressions, from_partial_results(arena, whole, parts));
    }
    ColumnSet replaced = set_of(arena, above->columns);
    drop_definitions(aggregate, &replaced);
    return above;
}

static Plan *split_aggregate(Query *query, Plan *aggregate, JoinConditions conditions, bool left)
{
    Arena *arena = query->arena;
    Plan *join = aggregate->input;
    Plan **side = left ? &join->input : &join->right;
    Plan *partial = *side = plan_create(query, PLAN_AGGREGATE, *side);
    ExpressionList equalities = {0};
    FOR_EACH (key, conditions.keys) {
        Column *grouped = add_group_key(query, partial, left ? key.left : key.right);
        PUSH(arena, equalities,
             expression_test(arena, key.nulls_match ? FUNCTION_NOT_DISTINCT : FUNCTION_EQUAL,
                             left ? key.right : key.left, expression_column(arena, grouped)));
    }
    join->expressions = equalities;

    Plan *above = merge_parts(query, aggregate, partial);
    double left_rows = estimate_rows(query, join->input);
    double right_rows = estimate_rows(query, join->right);
    REMARK(query, plan_span(join),
           "grouping leaves about %.0f of %.0f rows, so it precedes the join",
           left ? left_rows : right_rows, estimate_rows(query, partial->input));
    join->build_left = join->join == JOIN_INNER && left_rows < right_rows;
    join->rows = MIN(join->rows, left ? right_rows : left_rows);
    return above->columns.count > 0 ? above : aggregate;
}

static Plan *aggregate_below_join(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, aggregate_below_join);
    Plan *join = plan->input;
    if (plan->kind != PLAN_AGGREGATE || join->kind != PLAN_JOIN ||
        (join->join != JOIN_INNER && join->join != JOIN_LEFT))
        return plan;
    JoinConditions conditions = classify_conditions(query, join);
    if (conditions.keys.count == 0 || conditions.keys.count < join->expressions.count)
        return plan;
    for (int left = 0; left <= (join->join == JOIN_INNER); left++)
        if (is_worthwhile(query, plan, conditions, left))
            return split_aggregate(query, plan, conditions, left);
    return plan;
}

void aggregate_early(Query *query)
{
    rewrite_plans(query, aggregate_below_join);
}
