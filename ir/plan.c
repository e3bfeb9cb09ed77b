#include "ir/plan.h"

Query *query_create(Arena *arena)
{
    Query *query = NEW(arena, Query);
    query->arena = arena;
    return query;
}

Column *query_add_column(Query *query, const char *name, Type type)
{
    Column *column = NEW(query->arena, Column);
    *column = (Column){.id = (int)query->columns.count, .name = name, .type = type};
    PUSH(query->arena, query->columns, column);
    return column;
}

SharedPlan *query_add_shared(Query *query, const char *name, Plan *plan)
{
    SharedPlan *shared = NEW(query->arena, SharedPlan);
    *shared = (SharedPlan){.name = name, .plan = plan};
    PUSH(query->arena, query->shared, shared);
    return shared;
}

Plan *plan_create(Query *query, PlanKind kind, Plan *input)
{
    Plan *plan = NEW(query->arena, Plan);
    plan->kind = kind;
    plan->input = input;
    return plan;
}

Plan *plan_single_row(Query *query)
{
    Plan *values = plan_create(query, PLAN_VALUES, NULL);
    values->row_count = 1;
    return values;
}

Plan *plan_filter(Query *query, Plan *input, ExpressionList conditions)
{
    if (conditions.count == 0)
        return input;
    Plan *filter = plan_create(query, PLAN_FILTER, input);
    filter->expressions = conditions;
    return filter;
}

Plan *plan_join(Query *query, JoinKind kind, Plan *left, Plan *right, ExpressionList conditions)
{
    Plan *join = plan_create(query, PLAN_JOIN, left);
    join->join = kind;
    join->right = right;
    join->expressions = conditions;
    return join;
}

Column *plan_define(Query *query, Plan *plan, const char *name, Expression *expression)
{
    Column *column = query_add_column(query, name, expression->type);
    PUSH(query->arena, plan->columns, column);
    PUSH(query->arena, plan->expressions, expression);
    return column;
}
