/* Keeps a shared plan from making rows that none of its readers wants. If each of them
 * filters a column, a row must pass at least one of those filters, and push-filters can
 * take that condition further down. The readers keep their own. */

#include "passes/passes.h"
#include "passes/plan/properties.h"

typedef LIST(const Plan *) FilterList;

static void find_filters(Arena *arena, const Plan *plan, const SharedPlan *shared,
                         FilterList *filters)
{
    if (!plan)
        return;
    if (plan->kind == PLAN_FILTER && plan->input->shared == shared)
        PUSH(arena, *filters, plan);
    find_filters(arena, plan->input, shared, filters);
    find_filters(arena, plan->right, shared, filters);
}

/* What a reader's filter says of one of the shared plan's columns alone, or null. */
static Expression *wish_for(Query *query, const Plan *filter, Column *column)
{
    Arena *arena = query->arena;
    Substitution origins = {filter->input->columns, filter->input->expressions};
    ExpressionList terms = {0};
    FOR_EACH (condition, filter->expressions) {
        Expression *term = substitute(arena, condition, &origins);
        ColumnList reads = list_reads(arena, term);
        if (reads.count == 1 && reads.items[0] == column && !can_fail(query, condition) &&
            !can_fail(query, term))
            PUSH(arena, terms, term);
    }
    return terms.count > 0 ? expression_connect(arena, FUNCTION_AND, terms) : NULL;
}

static Expression *common_wish(Query *query, FilterList filters, Column *column)
{
    ExpressionList wishes = {0};
    FOR_EACH (filter, filters) {
        Expression *wish = wish_for(query, filter, column);
        if (!wish)
            return NULL;
        if (!expression_listed(wishes, wish))
            PUSH(query->arena, wishes, wish);
    }
    return expression_connect(query->arena, FUNCTION_OR, wishes);
}

void filter_shared_plans(Query *query)
{
    Arena *arena = query->arena;
    FOR_EACH (shared, query->shared) {
        FilterList filters = {0};
        for (size_t later = shared_index + 1; later < query->shared.count; later++)
            find_filters(arena, query->shared.items[later]->plan, shared, &filters);
        find_filters(arena, query->plan, shared, &filters);
        if ((int)filters.count < shared->readers)
            continue;
        ExpressionList conditions = {0};
        const Plan *first = AT(filters, 0);
        Substitution origins = {first->input->columns, first->input->expressions};
        ColumnList filtered = list_reads(
            arena, substitute(arena, expression_connect(arena, FUNCTION_AND, first->expressions),
                              &origins));
        /* A filter in a subquery also reads outer columns. */
        ColumnSet offered = offered_set(arena, shared->plan);
        KEEP_IF(column, filtered, set_contains(&offered, column));
        FOR_EACH (column, filtered) {
            Expression *condition = common_wish(query, filters, column);
            if (condition)
                PUSH(arena, conditions, condition);
        }
        shared->plan = plan_filter(query, shared->plan, conditions);
    }
}
