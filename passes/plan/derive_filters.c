/* Adds conditions that the others imply, for push-filters to move down:
 *
 *   (a AND b) OR (a AND c)                 becomes  a AND (b OR c)
 *   (t.x AND u.y) OR (t.z AND u.w)         implies  t.x OR t.z,  and  u.y OR u.w
 *   NOT (a < b OR c)                       becomes  a >= b AND NOT c
 *   t.k = u.k AND t.k < 5                  implies  u.k < 5
 *
 * The first often uncovers a join's equality. Conditions that can fail are left
 * alone by all but the negation, since each of those changes what is evaluated on which rows. */

#include "passes/passes.h"
#include "passes/plan/bands.h"

/* Each condition is compared with all the others. */
enum { CONDITION_LIMIT = 500 };

/* What holds for every row of a filter or a tree of joins, and what it is made of. */
typedef struct {
    ExpressionList conditions;
    LIST(ColumnSet) inputs;
} Block;

static ExpressionList split(Arena *arena, Expression *expression, Function connective)
{
    ExpressionList terms = {0};
    expression_split(arena, expression, connective, &terms);
    return terms;
}

static void factor(Arena *arena, Expression *disjunction, ExpressionList *conditions)
{
    ExpressionList branches = split(arena, disjunction, FUNCTION_OR);
    ExpressionList common = split(arena, branches.items[0], FUNCTION_AND);
    FOR_EACH (branch, branches) {
        ExpressionList terms = split(arena, branch, FUNCTION_AND), shared = {0};
        FOR_EACH (term, common)
            if (expression_listed(terms, term))
                PUSH(arena, shared, term);
        common = shared;
    }
    FOR_EACH (term, common)
        PUSH(arena, *conditions, term);

    ExpressionList remainders = {0};
    FOR_EACH (branch, branches) {
        ExpressionList terms = split(arena, branch, FUNCTION_AND), rest = {0};
        FOR_EACH (term, terms)
            if (!expression_listed(common, term))
                PUSH(arena, rest, term);
        if (rest.count == 0)
            return;
        PUSH(arena, remainders, expression_connect(arena, FUNCTION_AND, rest));
    }
    PUSH(arena, *conditions, expression_connect(arena, FUNCTION_OR, remainders));
}

/* Adds the terms of AND that a condition has, or its negation. */
static void split_negations(Arena *arena, Expression *condition, bool negated,
                            ExpressionList *terms)
{
    static const Function opposites[] = {FUNCTION_GREATER_EQUAL, FUNCTION_GREATER,
                                         FUNCTION_LESS_EQUAL, FUNCTION_LESS};
    Expression *const *arguments = condition->arguments.items;
    if (expression_is_call(condition, FUNCTION_NOT))
        split_negations(arena, arguments[0], !negated, terms);
    else if (expression_is_call(condition, negated ? FUNCTION_OR : FUNCTION_AND))
        FOR_EACH (term, condition->arguments)
            split_negations(arena, term, negated, terms);
    else if (negated && is_inequality(condition))
        PUSH(arena, *terms,
             expression_test(arena, opposites[condition->function - FUNCTION_LESS], arguments[0],
                             arguments[1]));
    else
        PUSH(arena, *terms,
             negated ? expression_unary(arena, FUNCTION_NOT, TYPE(BOOLEAN), condition) : condition);
}

static void factor_conditions(Query *query, Plan *plan)
{
    ExpressionList factored = {0}, conditions = {0};
    FOR_EACH (condition, plan->expressions)
        split_negations(query->arena, condition, false, &conditions);
    FOR_EACH (condition, conditions) {
        if (expression_is_call(condition, FUNCTION_OR) && !can_fail(query, condition))
            factor(query->arena, condition, &factored);
        else
            PUSH(query->arena, factored, condition);
    }
    plan->expressions = factored;
}

static bool continues_block(const Plan *plan)
{
    return plan->kind == PLAN_FILTER || (plan->kind == PLAN_JOIN && plan->join != JOIN_FULL);
}

static Plan *derive(Query *query, Plan *plan);

static Plan *gather(Query *query, Plan *plan, Block *block)
{
    if (!continues_block(plan)) {
        PUSH(query->arena, block->inputs, offered_set(query->arena, plan));
        return derive(query, plan);
    }
    if (plan->expressions.count > 0)
        factor_conditions(query, plan);
    bool holds = plan->kind == PLAN_FILTER || plan->join == JOIN_INNER;
    if (holds)
        FOR_EACH (condition, plan->expressions)
            if (!can_fail(query, condition))
                PUSH(query->arena, block->conditions, condition);

    plan->input = gather(query, plan->input, block);
    if (plan->right)
        plan->right = holds ? gather(query, plan->right, block) : derive(query, plan->right);
    return plan;
}

/* What a disjunction says about one input alone, or null if a branch says nothing. */
static Expression *restrict_to(Arena *arena, Expression *disjunction, const ColumnSet *input)
{
    ExpressionList branches = {0};
    FOR_EACH (branch, disjunction->arguments) {
        ExpressionList terms = split(arena, branch, FUNCTION_AND), local = {0};
        FOR_EACH (term, terms)
            if (reads_only(term, input))
                PUSH(arena, local, term);
        if (local.count == 0)
            return NULL;
        PUSH(arena, branches, expression_connect(arena, FUNCTION_AND, local));
    }
    return expression_connect(arena, FUNCTION_OR, branches);
}

static void add_condition(Query *query, Block *block, Expression *condition)
{
    if (condition && !expression_listed(block->conditions, condition) &&
        !can_fail(query, condition))
        PUSH(query->arena, block->conditions, condition);
}

static void copy_across_equalities(Query *query, Block *block, Expression *condition)
{
    if (list_reads(query->arena, condition).count == 1)
        FOR_EACH (equality, block->conditions)
            add_condition(query, block, across_equality(query->arena, equality, condition));
}

static Plan *derive(Query *query, Plan *plan)
{
    if (!continues_block(plan)) {
        rewrite_inputs(query, plan, derive);
        return plan;
    }
    Block block = {0};
    gather(query, plan, &block);
    if (block.inputs.count < 2 || block.conditions.count > CONDITION_LIMIT)
        return plan;

    /* The loop reaches the conditions that it adds, and ends as none is added twice. */
    size_t given = block.conditions.count;
    ExpressionList derived = {0};
    FOR_EACH (condition, block.conditions) {
        if (condition_index >= given)
            PUSH(query->arena, derived, condition);
        else if (expression_is_call(condition, FUNCTION_OR))
            FOR_EACH (input, block.inputs)
                add_condition(query, &block, restrict_to(query->arena, condition, &input));
        copy_across_equalities(query, &block, condition);
    }
    return plan_filter(query, plan, derived);
}

void derive_filters(Query *query)
{
    rewrite_plans(query, derive);
}
