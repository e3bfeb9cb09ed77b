/* Leaves only marks that say whether a partner exists.
 *
 * `a IN (SELECT b ...)` is TRUE if some b equals a. Otherwise it is NULL if some
 * comparison was NULL, which is to say that there is a partner for which a or b
 * is NULL. Each of those is a plain mark join over the same shared input, and is
 * left out when that side cannot be NULL. */

#include "passes/passes.h"
#include "passes/plan/properties.h"

/* Adds a mark join like `model`, with one more condition. Returns its mark. */
static Expression *add_mark(Query *query, Plan **plan, const Plan *model, Plan *right,
                            const Substitution *renaming, Expression *condition)
{
    Arena *arena = query->arena;
    ExpressionList conditions = substitute_all(arena, model->expressions, renaming);
    PUSH(arena, conditions, substitute(arena, condition, renaming));
    *plan = plan_join(query, JOIN_MARK, *plan, right, conditions);
    PUSH(arena, (*plan)->columns, query_add_column(query, "exists", TYPE(BOOLEAN)));
    return expression_column(arena, LAST((*plan)->columns));
}

/* The expressions of which at least one is NULL exactly when the test is. */
static ExpressionList causes_of_null(Query *query, const Plan *join)
{
    ExpressionList causes = {0};
    if (join->test->kind != EXPRESSION_CALL || join->test->function < FUNCTION_EQUAL ||
        join->test->function > FUNCTION_GREATER_EQUAL) {
        PUSH(query->arena, causes, join->test);
        return causes;
    }
    FOR_EACH (argument, join->test->arguments)
        if (may_be_null(join, argument))
            PUSH(query->arena, causes, argument);
    return causes;
}

static Plan *expand(Query *query, Plan *join)
{
    Arena *arena = query->arena;
    rewrite_inputs(query, join, expand);
    if (!join->test)
        return join;
    ExpressionList causes = causes_of_null(query, join);
    if (causes.count == 0) {
        PUSH(arena, join->expressions, join->test);
        join->test = NULL;
        return join;
    }

    Plan *plan = join->input, *candidates = share_plan(query, join->right, "candidates");
    Expression *found = add_mark(query, &plan, join, candidates, &(Substitution){0}, join->test);
    ExpressionList doubts = {0};
    FOR_EACH (cause, causes) {
        Substitution renaming = {0};
        Plan *again = read_again(query, candidates, &renaming);
        PUSH(arena, doubts,
             add_mark(query, &plan, join, again, &renaming,
                      expression_unary(arena, FUNCTION_IS_NULL, TYPE(BOOLEAN), cause)));
    }
    Expression *unknown = expression_binary(arena, FUNCTION_AND, TYPE(BOOLEAN),
                                            expression_connect(arena, FUNCTION_OR, doubts),
                                            expression_null(arena, TYPE(BOOLEAN)));
    Plan *compute = plan_create(query, PLAN_COMPUTE, plan);
    compute->columns = join->columns;
    PUSH(arena, compute->expressions,
         expression_binary(arena, FUNCTION_OR, TYPE(BOOLEAN), found, unknown));
    return compute;
}

void expand_marks(Query *query)
{
    rewrite_plans(query, expand);
}
