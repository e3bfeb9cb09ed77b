/* Removes dependent joins, so that no subquery runs once per outer row.
 *
 * Most subqueries are correlated only in their conditions. Those are lifted into
 * the join, and an equality even passes through an aggregate by becoming one of
 * its keys. Whatever is left takes the general way of Neumann and Kemper: the
 * subquery is computed once for the domain, the distinct values of the outer
 * columns that it reads, and is joined back on them.
 *
 * Outer joins go first, so the left input of the join at hand is never
 * correlated, and can be shared between the join and the domain. */

#include "passes/passes.h"
#include "passes/plan/domain.h"
#include "passes/plan/properties.h"

/* Which argument of `inner = outer` is the inner one, or -1 for another condition. */
static int inner_side(const Expression *condition, const ColumnSet *outer)
{
    for (int side = 0; side < 2 && expression_is_call(condition, FUNCTION_EQUAL); side++)
        if (!reads_any(condition->arguments.items[side], outer) &&
            reads_only(condition->arguments.items[!side], outer))
            return side;
    return -1;
}

static bool holds_conditions(const Plan *plan)
{
    return plan->kind == PLAN_FILTER || (plan->kind == PLAN_JOIN && plan->join == JOIN_INNER);
}

/* `grouped` says that the conditions must pass through an aggregate. */
static bool can_lift(const Plan *plan, const ColumnSet *outer, bool grouped)
{
    if (!plan_reads_any(plan, outer))
        return true;
    if (holds_conditions(plan)) {
        FOR_EACH (condition, plan->expressions)
            if (grouped && reads_any(condition, outer) && inner_side(condition, outer) < 0)
                return false;
        return can_lift(plan->input, outer, grouped) && can_lift(plan->right, outer, grouped);
    }
    if (operator_reads_any(plan, outer) || plan_reads_any(plan->right, outer))
        return false;
    if (plan->kind == PLAN_AGGREGATE)
        return plan->key_count > 0 && can_lift(plan->input, outer, true);
    bool keeps_left_rows = plan->kind == PLAN_COMPUTE || plan->kind == PLAN_SORT ||
                           (plan->kind == PLAN_JOIN && plan->join != JOIN_FULL);
    return keeps_left_rows && can_lift(plan->input, outer, grouped);
}

static Plan *lift(Query *query, Plan *plan, const ColumnSet *outer, ExpressionList *lifted);

static void lift_through_aggregate(Query *query, Plan *aggregate, const ColumnSet *outer,
                                   ExpressionList *lifted)
{
    Arena *arena = query->arena;
    ExpressionList equalities = {0};
    aggregate->input = lift(query, aggregate->input, outer, &equalities);
    FOR_EACH (equality, equalities) {
        int side = inner_side(equality, outer);
        Column *key = add_group_key(query, aggregate, equality->arguments.items[side]);
        PUSH(arena, *lifted,
             expression_test(arena, FUNCTION_EQUAL, equality->arguments.items[!side],
                             expression_column(arena, key)));
    }
}

/* Takes the correlated conditions out of a plan for which `can_lift` holds, and
 * with them those that can fail, which they may be guarding. */
static Plan *lift(Query *query, Plan *plan, const ColumnSet *outer, ExpressionList *lifted)
{
    if (!plan_reads_any(plan, outer))
        return plan;
    if (plan->kind == PLAN_AGGREGATE) {
        lift_through_aggregate(query, plan, outer, lifted);
        return plan;
    }
    plan->input = lift(query, plan->input, outer, lifted);
    plan->right = lift(query, plan->right, outer, lifted);
    if (!holds_conditions(plan))
        return plan;

    ExpressionList kept = {0};
    FOR_EACH (condition, plan->expressions) {
        if (reads_any(condition, outer) || can_fail(query, condition))
            PUSH(query->arena, *lifted, condition);
        else
            PUSH(query->arena, kept, condition);
    }
    plan->expressions = kept;
    return plan->kind == PLAN_FILTER && kept.count == 0 ? plan->input : plan;
}

/* Lifting lets the subquery see rows that no outer row asks for, and so must
 * not leave anything in it that could fail on them. */
static bool lift_into_join(Query *query, Plan *join, const ColumnSet *outer)
{
    Plan *right = join->right;
    if (!can_lift(right, outer, false) ||
        plan_can_fail(query, right->kind == PLAN_FILTER ? right->input : right))
        return false;
    ExpressionList lifted = {0};
    join->right = lift(query, right, outer, &lifted);
    FOR_EACH (condition, join->expressions)
        PUSH(query->arena, lifted, condition);
    join->expressions = lifted;
    return true;
}

static void join_through_domain(Query *query, Plan *join)
{
    Arena *arena = query->arena;
    ColumnList offered = offered_columns(arena, join->input), outer = {0};
    FOR_EACH (column, offered) {
        ColumnSet alone = {.arena = arena};
        set_add(&alone, column);
        if (plan_reads_any(join->right, &alone))
            PUSH(arena, outer, column);
    }
    join->input = share_plan(query, join->input, "outer");

    Substitution inner = {0};
    join->right = push_domain(query, join->right, domain_create(query, join->input, outer), &inner);
    ExpressionList conditions = match_domains(query, NULL, &inner);
    FOR_EACH (condition, join->expressions)
        PUSH(arena, conditions, condition);
    join->expressions = conditions;
}

static Plan *unnest(Query *query, Plan *plan);

/* Moves an inner join's conditions to a filter above `top`, which is or holds the join. */
static Plan *filter_above(Query *query, Plan *top, Plan *join)
{
    Plan *filter = plan_filter(query, top, join->expressions);
    join->expressions = (ExpressionList){0};
    return filter;
}

/* Takes a join whose left input is done. */
static Plan *unnest_join(Query *query, Plan *join, const ColumnSet *outer)
{
    Plan *right = join->right;
    if (!plan_reads_any(right, outer)) {
        join->right = unnest(query, right);
        return join;
    }
    if (lift_into_join(query, join, outer))
        return unnest_join(query, join, outer);

    /* What the subquery does last, it can as well do after an inner join. */
    if (join->join == JOIN_INNER && (right->kind == PLAN_COMPUTE || right->kind == PLAN_FILTER)) {
        Plan *top = filter_above(query, right, join);
        join->right = right->input;
        right->input = unnest_join(query, join, outer);
        return top;
    }
    /* An aggregate without keys has a row even for an outer row that has no group. */
    if (join->join == JOIN_INNER && right->kind == PLAN_AGGREGATE && right->key_count == 0 &&
        !operator_reads_any(right, outer) && can_lift(right->input, outer, true) &&
        !plan_can_fail(query, right)) {
        Plan *top = filter_above(query, count_missing_groups(query, join, right), join);
        join->join = JOIN_LEFT;
        lift_through_aggregate(query, right, outer, &join->expressions);
        unnest_join(query, join, outer);
        return top;
    }
    join_through_domain(query, join);
    join->right = unnest(query, join->right);
    return join;
}

static Plan *unnest(Query *query, Plan *plan)
{
    if (plan->kind != PLAN_JOIN) {
        rewrite_inputs(query, plan, unnest);
        return plan;
    }
    plan->input = unnest(query, plan->input);
    ColumnSet outer = offered_set(query->arena, plan->input);
    return unnest_join(query, plan, &outer);
}

/* The loop also reaches the shared plans that it adds, which may hold dependent joins. */
void unnest_subqueries(Query *query)
{
    query->plan = unnest(query, query->plan);
    FOR_EACH (shared, query->shared)
        shared->plan = unnest(query, shared->plan);
    collect_shared_plans(query);
}
