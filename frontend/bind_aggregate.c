/* Binds aggregates and groups.
 *
 * The clauses above a grouping are first bound over its input, with each aggregate
 * replaced by the column that will hold it. A second walk then replaces whatever
 * equals a key by that key's column. Any input column left over is an error. */

#include "frontend/binder.h"

#include <string.h>

static const struct {
    const char *name;
    Aggregate aggregate;
} aggregates[] = {
    {"count", AGGREGATE_COUNT}, {"count_star", AGGREGATE_COUNT}, {"sum", AGGREGATE_SUM},
    {"avg", AGGREGATE_AVERAGE}, {"mean", AGGREGATE_AVERAGE},     {"min", AGGREGATE_MIN},
    {"max", AGGREGATE_MAX},     {"any_value", AGGREGATE_ANY},
};

NameList aggregate_names(Arena *arena)
{
    NameList names = {0};
    for (size_t index = 0; index < COUNT_OF(aggregates); index++)
        PUSH(arena, names, aggregates[index].name);
    return names;
}

static const Aggregate *find_aggregate(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(aggregates); index++)
        if (strcmp(name, aggregates[index].name) == 0)
            return &aggregates[index].aggregate;
    return NULL;
}

bool is_aggregate_call(const Ast *node)
{
    return node->kind == AST_CALL && find_aggregate(node->text);
}

static bool holds_query(const Ast *node)
{
    return node->kind == AST_SUBQUERY || node->kind == AST_EXISTS || node->kind == AST_ANY;
}

bool ast_contains(const Ast *node, bool (*test)(const Ast *))
{
    if (!node || test(node))
        return node != NULL;
    if (holds_query(node))
        return ast_contains(node->subquery.operand, test);
    for (int index = 0; index < AST_CHILD_COUNT; index++)
        if (ast_contains(node->children[index], test))
            return true;
    FOR_EACH (item, node->items)
        if (ast_contains(item, test))
            return true;
    return false;
}

Grouping start_grouping(Query *query, int first_input)
{
    return (Grouping){.plan = plan_create(query, PLAN_AGGREGATE, NULL),
                      .first_input = first_input,
                      .end_of_input = (int)query->columns.count};
}

static Column *find_defined(const Plan *plan, size_t begin, size_t end,
                            const Expression *expression)
{
    for (size_t index = begin; index < end; index++)
        if (expression_equal(plan->expressions.items[index], expression))
            return plan->columns.items[index];
    return NULL;
}

Column *find_key(const Grouping *grouping, const Expression *expression)
{
    return find_defined(grouping->plan, 0, grouping->plan->key_count, expression);
}

Expression *add_key(Query *query, Grouping *grouping, const char *name, Expression *key)
{
    Expression *settled = settle_null(query->arena, key);
    Column *column = find_key(grouping, settled);
    if (!column) {
        column = plan_define(query, grouping->plan, name, settled);
        check_column_count(query->arena, ++grouping->plan->key_count, key->span);
    }
    return key->type.kind == TYPE_NULL ? key : expression_column(query->arena, column);
}

Relation *distinct_rows(Query *query, Grouping *grouping, const Relation *relation)
{
    grouping->plan->input = relation->plan;
    Relation *distinct = relation_create(query->arena, grouping->plan);
    FOR_EACH (field, relation->fields)
        relation_add(query->arena, distinct, NULL, field.name,
                     add_key(query, grouping, field.name, field.value));
    return distinct;
}

/* Narrows `*owner` to the innermost scope that a column below `node` belongs to. */
static void find_owner(const Scope *scope, const Ast *node, const Scope **owner)
{
    if (!node || *owner == scope)
        return;
    if (node->kind == AST_COLUMN || holds_query(node)) {
        const Scope *found = node->kind == AST_COLUMN ? scope_of_column(scope, node) : NULL;
        const Scope *inner = scope;
        while (found && inner != found && inner != *owner)
            inner = inner->outer;
        *owner = inner;
        return;
    }
    for (int index = 0; index < AST_CHILD_COUNT; index++)
        find_owner(scope, node->children[index], owner);
    FOR_EACH (item, node->items)
        find_owner(scope, item, owner);
}

/* Converts the argument to a type that the aggregate takes. Null if there is none. */
static Expression *type_aggregate(Arena *arena, Aggregate aggregate, Expression *argument)
{
    argument = settle_null(arena, argument);
    Type result = argument->type;
    if (aggregate == AGGREGATE_COUNT)
        result = TYPE(BIGINT);

    if (aggregate == AGGREGATE_SUM || aggregate == AGGREGATE_AVERAGE) {
        if (aggregate == AGGREGATE_SUM && result.kind == TYPE_BOOLEAN)
            argument = convert(arena, argument, TYPE(INTEGER));
        if (result.kind == TYPE_FLOAT)
            argument = convert(arena, argument, TYPE(DOUBLE));
        if (!is_number(argument->type))
            return NULL;

        if (aggregate == AGGREGATE_AVERAGE || type_is_float(result))
            result = TYPE(DOUBLE);
        else if (result.kind == TYPE_DECIMAL)
            result.precision = DECIMAL_DIGIT_LIMIT;
        else
            result = TYPE(HUGEINT);
    }
    return expression_aggregate(arena, aggregate, result, argument);
}

static Expression *bind_aggregate_argument(const Scope *input, const Ast *call)
{
    Arena *arena = input->arena;
    Aggregate aggregate = *find_aggregate(call->text);
    bool counts_rows = call->items.count == 0 ||
                       (call->items.count == 1 && call->items.items[0]->kind == AST_STAR);
    if (aggregate == AGGREGATE_COUNT && counts_rows && !(call->flags & FLAG_DISTINCT))
        return expression_aggregate(arena, aggregate, TYPE(BIGINT), NULL);

    ExpressionList arguments = {0};
    FOR_EACH (item, call->items)
        PUSH(arena, arguments, bind_expression(input, item));
    Expression *typed =
        arguments.count == 1 ? type_aggregate(arena, aggregate, arguments.items[0]) : NULL;
    if (!typed)
        fail_for_arguments(arena, call->text, arguments, call->span);
    return typed;
}

/* As the standard says, an aggregate belongs to the innermost query whose columns it reads. */
Expression *bind_aggregate(const Scope *scope, const Ast *call)
{
    Binder *binder = scope->binder;
    Arena *arena = scope->arena;
    const Scope *owner = NULL;
    find_owner(scope, call, &owner);
    owner = owner ? owner : scope;
    if (!owner->grouping)
        fail(arena, ERROR_QUERY, call->span, "an aggregate is not allowed in %s", owner->clause);

    Scope input = *owner;
    input.clause = "another aggregate";
    input.subqueries = &owner->grouping->subqueries;
    input.grouping = NULL;
    input.prefers_aliases = false;
    Expression *aggregate = bind_aggregate_argument(&input, call);
    aggregate->span = call->span;
    aggregate->distinct = call->flags & FLAG_DISTINCT;
    if (call->filter)
        aggregate->filter = convert(arena, bind_expression(&input, call->filter), TYPE(BOOLEAN));

    Plan *plan = owner->grouping->plan;
    Column *column = find_defined(plan, plan->key_count, plan->columns.count, aggregate);
    if (!column)
        column = plan_define(binder->query, plan, call->text, aggregate);
    check_column_count(arena, plan->columns.count, call->span);
    if (owner != scope)
        PUSH(arena, binder->outer_aggregates, column);
    return read_value(arena, expression_column(arena, column), call->span);
}

bool is_outer_aggregate(const Binder *binder, const Column *column)
{
    FOR_EACH (aggregate, binder->outer_aggregates)
        if (aggregate == column)
            return true;
    return false;
}

Expression *read_through_grouping(Binder *binder, Grouping *grouping, Expression *expression)
{
    Arena *arena = binder->arena;
    if (expression->kind == EXPRESSION_CONSTANT)
        return expression;
    Column *key = find_key(grouping, expression);
    if (key)
        return read_value(arena, expression_column(arena, key), expression->span);

    if (expression->kind == EXPRESSION_COLUMN) {
        const Column *column = expression->column;
        if (!grouping->ungrouped && column->id >= grouping->first_input &&
            column->id < grouping->end_of_input && !is_outer_aggregate(binder, column))
            grouping->ungrouped = expression;
        return expression;
    }
    ExpressionList arguments = {0};
    FOR_EACH (argument, expression->arguments)
        PUSH(arena, arguments, read_through_grouping(binder, grouping, argument));
    return make_call(arena, expression->function, expression->type, arguments, expression->span);
}
