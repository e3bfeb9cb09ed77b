/* Turns subqueries into dependent joins. The right input simply reads the columns
 * of the queries around it; the passes remove that dependence. */

#include "frontend/binder.h"

static Subquery describe(const Scope *scope, Plan *join, Reads before, Span span)
{
    Reads now = scope->relation->reads;
    return (Subquery){join, span, now.left > before.left, now.right > before.right};
}

/* One that reads neither side of a join goes to the left, and so must its readers. */
static void enlist(const Scope *scope, Subquery subquery)
{
    if (!subquery.reads_right)
        scope->relation->reads.left++;
    PUSH(scope->arena, *scope->subqueries, subquery);
}

static Expression *read_column(Arena *arena, Column *column, Span span)
{
    Expression *read = expression_column(arena, column);
    read->span = span;
    return read;
}

static Expression *add_mark(const Scope *scope, Plan *join, Expression *test, Span span)
{
    join->join = JOIN_MARK;
    join->test = test;
    PUSH(scope->arena, join->columns,
         query_add_column(scope->binder->query, "mark", TYPE(BOOLEAN)));
    return read_column(scope->arena, join->columns.items[0], span);
}

/* Counts the rows beside the value, so that no row gives NULL and two give an error. */
static Expression *only_row(const Scope *scope, Plan *join, const Field *field, Span span)
{
    Arena *arena = scope->arena;
    Query *query = scope->binder->query;
    Expression *value = settle_null(arena, field->value);

    join->right = plan_create(query, PLAN_AGGREGATE, join->right);
    Column *count = plan_define(query, join->right, "count",
                                expression_aggregate(arena, AGGREGATE_COUNT, TYPE(BIGINT), NULL));
    Column *any = plan_define(query, join->right, field->name,
                              expression_aggregate(arena, AGGREGATE_ANY, value->type, value));
    return make_call(
        arena, FUNCTION_ONLY_ROW, value->type,
        ARGUMENTS(arena, read_column(arena, count, span), read_column(arena, any, span)), span);
}

static Expression *subquery_value(const Scope *scope, const Ast *node, Plan *join,
                                  const Relation *result)
{
    Arena *arena = scope->arena;
    if (node->kind == AST_EXISTS)
        return add_mark(scope, join, NULL, node->span);
    if (result->fields.count != 1)
        fail(arena, ERROR_QUERY, node->span, "this subquery must have one column, and has %zu",
             result->fields.count);

    const Field *field = &result->fields.items[0];
    Expression *value = read_value(arena, field->value, node->span);
    if (node->kind == AST_SUBQUERY)
        return result->has_one_row ? value : only_row(scope, join, field, node->span);

    ExpressionList operands =
        ARGUMENTS(arena, bind_expression(scope, node->subquery.operand), value);
    return add_mark(scope, join, make_comparison(arena, node->function, operands, node->span),
                    node->span);
}

Expression *bind_subquery(const Scope *scope, const Ast *node)
{
    if (!scope->subqueries)
        fail(scope->arena, ERROR_UNSUPPORTED, node->span, "a subquery in %s is not supported",
             scope->clause);
    Reads before = scope->relation->reads;
    Relation *result = bind_query(scope, node->subquery.query);
    Plan *join =
        plan_join(scope->binder->query, JOIN_INNER, NULL, result->plan, (ExpressionList){0});
    Expression *value = subquery_value(scope, node, join, result);
    enlist(scope, describe(scope, join, before, node->span));
    return value;
}

Expression *join_with_values(const Scope *scope, Expression *in, Reads before)
{
    Arena *arena = scope->arena;
    Query *query = scope->binder->query;
    Plan *values = plan_create(query, PLAN_VALUES, NULL);
    Plan *join = plan_join(query, JOIN_MARK, NULL, values, (ExpressionList){0});

    /* Neither side of a join could hold it. */
    Subquery subquery = describe(scope, join, before, in->span);
    if (subquery.reads_left && subquery.reads_right)
        return in;
    enlist(scope, subquery);

    Expression *operand = in->arguments.items[0];
    values->row_count = in->arguments.count - 1;
    values->expressions =
        (ExpressionList){in->arguments.items + 1, values->row_count, values->row_count};
    PUSH(arena, values->columns, query_add_column(query, "value", operand->type));
    Expression *value = expression_column(arena, values->columns.items[0]);
    Expression *test =
        make_call(arena, FUNCTION_EQUAL, TYPE(BOOLEAN), ARGUMENTS(arena, operand, value), in->span);
    return add_mark(scope, join, test, in->span);
}

Plan *attach_subquery(Plan *plan, Subquery subquery)
{
    subquery.join->input = plan;
    return subquery.join;
}

Plan *attach_subqueries(Plan *plan, SubqueryList subqueries)
{
    FOR_EACH (subquery, subqueries)
        plan = attach_subquery(plan, subquery);
    return plan;
}
