/* Moves each condition as far down as it can go. On the way, a condition on both
 * sides of an inner join becomes the join's own, one that rejects NULLs makes an
 * outer join inner, and one that only tests a mark makes a semi or anti join.
 *
 * A condition that can fail stays where it is, after all that cannot: anything
 * that drops rows may be its guard. The exception is an equality between the
 * sides of a join, which is the join's key. Correlated columns count as
 * constants, so the pass also works before unnesting. */

#include "passes/passes.h"
#include "passes/plan/properties.h"

/* Substituting definitions into definitions can double a condition, or their number, at each step.
 */
enum { SUBSTITUTED_SIZE_LIMIT = 256, SUBSTITUTED_COUNT_LIMIT = 256 };

static Plan *push(Query *query, Plan *plan, ExpressionList conditions);

static Plan *push_nothing(Query *query, Plan *plan)
{
    return push(query, plan, (ExpressionList){0});
}

/* Whether it reads text row by row, rather than once per dictionary entry. */
static bool is_costly(const Expression *expression)
{
    if (expression->kind == EXPRESSION_COLUMN)
        return is_stored_text(expression->column);
    FOR_EACH (argument, expression->arguments)
        if (is_costly(argument))
            return true;
    return false;
}

/* Cheap conditions, then costly ones, then those that can fail, each in their order. */
static ExpressionList in_order(Query *query, ExpressionList conditions)
{
    ExpressionList ordered = {0};
    for (int rank = 0; rank < 3; rank++)
        FOR_EACH (condition, conditions) {
            arena_poll(query->arena);
            if (rank == (can_fail(query, condition) ? 2 : is_costly(condition)))
                PUSH(query->arena, ordered, condition);
        }
    return ordered;
}

static Plan *stop_above(Query *query, Plan *plan, ExpressionList conditions)
{
    return plan_filter(query, plan, in_order(query, conditions));
}

/* The part of `budget` that is left after one for each node. */
static int spend_on_nodes(const Expression *expression, int budget)
{
    FOR_EACH (argument, expression->arguments)
        if (budget > 0)
            budget = spend_on_nodes(argument, budget);
    return budget - 1;
}

/* Whether the condition keeps or drops each partition whole. */
static bool reads_only_partition(Arena *arena, const Plan *window, const Expression *condition)
{
    ColumnSet keys = {.arena = arena};
    ExpressionList partition = window_partition(window);
    FOR_EACH (key, partition)
        if (key->kind == EXPRESSION_COLUMN && equal_means_same(key->type))
            set_add(&keys, key->column);
    return reads_only(condition, &keys);
}

/* The condition in terms of an operator's input, or null if it should stay above. */
static Expression *translate(Query *query, const Plan *plan, Expression *condition, size_t side)
{
    size_t width = plan->columns.count;
    Substitution definitions = {plan->columns, plan->expressions};
    if (side == 1 && width > 0)
        definitions.expressions.items += width;

    if (plan->kind == PLAN_WINDOW && !reads_only_partition(query->arena, plan, condition))
        return NULL;
    if (plan->kind == PLAN_AGGREGATE) {
        ColumnSet blocking = {.arena = query->arena};
        FOR_EACH (column, plan->columns)
            if (column_index >= plan->key_count || !equal_means_same(column->type))
                set_add(&blocking, column);
        if (plan->key_count == 0 || reads_any(condition, &blocking))
            return NULL;
    }
    Expression *translated = substitute(query->arena, condition, &definitions);
    if (translated != condition && spend_on_nodes(translated, SUBSTITUTED_SIZE_LIMIT) < 0)
        return NULL;
    return can_fail(query, translated) ? NULL : translated;
}

/* Through a sort, a computation, the keys of an aggregate or a window, or both sides of a union. */
static Plan *push_through(Query *query, Plan *plan, ExpressionList conditions)
{
    ExpressionList above = {0}, left = {0}, right = {0};
    FOR_EACH (condition, conditions) {
        Expression *first = translate(query, plan, condition, 0);
        Expression *second = plan->right ? translate(query, plan, condition, 1) : first;
        if (first && second && (first == condition || left.count < SUBSTITUTED_COUNT_LIMIT)) {
            expression_split(query->arena, first, FUNCTION_AND, &left);
            expression_split(query->arena, second, FUNCTION_AND, &right);
        } else {
            PUSH(query->arena, above, condition);
        }
    }
    plan->input = push(query, plan->input, left);
    if (plan->right)
        plan->right = push(query, plan->right, right);
    return stop_above(query, plan, above);
}

static bool any_rejects_nulls(ExpressionList conditions, const ColumnSet *columns)
{
    FOR_EACH (condition, conditions)
        if (rejects_nulls(condition, columns))
            return true;
    return false;
}

static void drop_useless_padding(Query *query, Plan *join, ExpressionList conditions)
{
    ColumnSet left = offered_set(query->arena, join->input);
    ColumnSet right = offered_set(query->arena, join->right);
    bool needs_left = join->join == JOIN_LEFT || any_rejects_nulls(conditions, &left);
    bool needs_right = any_rejects_nulls(conditions, &right);
    if (needs_right && !needs_left) {
        Plan *kept = join->right;
        join->right = join->input;
        join->input = kept;
    }
    if (needs_left || needs_right)
        join->join = needs_left && needs_right ? JOIN_INNER : JOIN_LEFT;
}

/* Makes a semi or anti join of a mark join if `condition` is its mark, or the
 * negation. Returns the operator that defines the mark from then on, or null. */
static Plan *absorb_mark(Query *query, Plan *join, const Expression *condition)
{
    bool negated = expression_is_call(condition, FUNCTION_NOT);
    const Expression *tested = negated ? condition->arguments.items[0] : condition;
    if (tested->kind != EXPRESSION_COLUMN || tested->column != join->columns.items[0])
        return NULL;
    if (negated && join->test && may_be_null(join, join->test))
        return NULL;

    Plan *constant = plan_create(query, PLAN_COMPUTE, join);
    constant->columns = join->columns;
    PUSH(query->arena, constant->expressions,
         expression_integer(query->arena, TYPE(BOOLEAN), !negated));
    if (join->test)
        expression_split(query->arena, join->test, FUNCTION_AND, &join->expressions);
    join->join = negated ? JOIN_ANTI : JOIN_SEMI;
    join->columns = (ColumnList){0};
    join->test = NULL;
    return constant;
}

/* Rows on the right that could only meet rows that are dropped on the left may go as well. */
static void copy_to_partners(Query *query, const Plan *join, ExpressionList on_left,
                             const ColumnSet *right, ExpressionList *on_right)
{
    FOR_EACH (equality, join->expressions) {
        FOR_EACH (condition, on_left) {
            Expression *copy = across_equality(query->arena, equality, condition);
            if (copy && reads_only(copy, right) && !can_fail(query, copy) &&
                !expression_listed(*on_right, copy))
                PUSH(query->arena, *on_right, copy);
        }
    }
}

static Plan *push_into_join(Query *query, Plan *join, ExpressionList conditions)
{
    Arena *arena = query->arena;
    ColumnSet left = offered_set(arena, join->input), right = offered_set(arena, join->right);
    FOR_EACH (mark, join->columns)
        set_add(&right, mark);
    bool inner = join->join == JOIN_INNER, full = join->join == JOIN_FULL;

    ExpressionList above = {0}, own = {0}, to_left = {0}, to_right = {0}, given = {0};
    FOR_EACH (condition, join->expressions)
        expression_split(arena, condition, FUNCTION_AND, &given);
    FOR_EACH (condition, given) {
        bool moves = !full && !can_fail(query, condition);
        if (moves && !reads_any(condition, &right) && (inner || join->join == JOIN_SEMI))
            PUSH(arena, to_left, condition);
        else if (moves && !reads_any(condition, &left))
            PUSH(arena, to_right, condition);
        else
            PUSH(arena, own, condition);
    }
    FOR_EACH (condition, conditions) {
        bool reads_left = reads_any(condition, &left), reads_right = reads_any(condition, &right);
        bool moves = !full && !can_fail(query, condition);
        if (moves && !reads_right)
            PUSH(arena, to_left, condition);
        else if (moves && inner && !reads_left)
            PUSH(arena, to_right, condition);
        else if (inner && (moves || (reads_left && reads_right &&
                                     expression_is_call(condition, FUNCTION_EQUAL))))
            PUSH(arena, own, condition);
        else
            PUSH(arena, above, condition);
    }
    join->expressions = in_order(query, own);
    if (!inner)
        copy_to_partners(query, join, to_left, &right, &to_right);
    join->input = push(query, join->input, to_left);
    join->right = push(query, join->right, to_right);
    return stop_above(query, join, above);
}

static Plan *push_at_join(Query *query, Plan *join, ExpressionList conditions)
{
    if (join->join == JOIN_LEFT || join->join == JOIN_FULL)
        drop_useless_padding(query, join, conditions);
    if (join->join == JOIN_MARK) {
        FOR_EACH (condition, conditions) {
            Plan *constant = absorb_mark(query, join, condition);
            if (constant) {
                ExpressionList others = {0};
                FOR_EACH (other, conditions)
                    if (other != condition)
                        PUSH(query->arena, others, other);
                return push_through(query, constant, others);
            }
        }
    }
    return push_into_join(query, join, conditions);
}

/* Returns a plan for the rows of `plan` that meet `conditions`. */
static Plan *push(Query *query, Plan *plan, ExpressionList conditions)
{
    ExpressionList merged = {0};
    switch (plan->kind) {
    case PLAN_FILTER:
        FOR_EACH (condition, plan->expressions)
            expression_split(query->arena, condition, FUNCTION_AND, &merged);
        FOR_EACH (condition, conditions)
            PUSH(query->arena, merged, condition);
        return push(query, plan->input, merged);
    case PLAN_JOIN: return push_at_join(query, plan, conditions);
    case PLAN_SORT:
    case PLAN_COMPUTE:
    case PLAN_AGGREGATE:
    case PLAN_WINDOW:
    case PLAN_UNION: return push_through(query, plan, conditions);
    default: rewrite_inputs(query, plan, push_nothing); return stop_above(query, plan, conditions);
    }
}

void push_filters(Query *query)
{
    rewrite_plans(query, push_nothing);
}
