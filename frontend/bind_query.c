/* Binds queries other than a plain SELECT: WITH, VALUES and the set operations. */

#include "frontend/binder.h"

#include <assert.h>

typedef LIST(Relation *) RelationList;

/* The type of each column across the parts, or TYPE_NULL where all are NULL. */
static Type *column_types(Arena *arena, RelationList parts, Mixing mixing, Span span)
{
    assert(parts.count > 0);
    size_t width = parts.items[0]->fields.count;
    Type *types = NEW_ARRAY(arena, Type, width);
    ExpressionList values = {0};
    for (size_t column = 0; column < width; column++) {
        values.count = 0;
        FOR_EACH (part, parts)
            PUSH(arena, values, part->fields.items[column].value);
        types[column] = common_type(arena, values, mixing, span);
    }
    return types;
}

/* Leaves the fields as expressions, for an operator to consume. */
static void convert_fields(Arena *arena, RelationList parts, const Type *types)
{
    FOR_EACH (part, parts)
        FOR_EACH (field, part->fields)
            part->fields.items[field_index].value = convert(arena, field.value, types[field_index]);
}

/* Gives `plan` a column for each field of `model`, and returns the relation of those. */
static Relation *define_like(Query *query, Plan *plan, const Relation *model)
{
    Arena *arena = query->arena;
    Relation *relation = relation_create(arena, plan);
    FOR_EACH (field, model->fields) {
        Column *column = query_add_column(query, field.name, settle_null(arena, field.value)->type);
        PUSH(arena, plan->columns, column);
        relation_add(arena, relation, NULL, field.name,
                     field.value->type.kind == TYPE_NULL ? field.value
                                                         : expression_column(arena, column));
    }
    return relation;
}

static void append_values(Arena *arena, Plan *plan, const Relation *part)
{
    FOR_EACH (field, part->fields)
        PUSH(arena, plan->expressions, settle_null(arena, field.value));
}

/* The tree is balanced, so that a long chain is not a deep one. */
static Relation *unite(Query *query, Relation *const *parts, size_t count)
{
    if (count == 1)
        return parts[0];
    Relation *left = unite(query, parts, count / 2);
    Relation *right = unite(query, parts + count / 2, count - count / 2);
    Plan *plan = plan_create(query, PLAN_UNION, left->plan);
    plan->right = right->plan;
    append_values(query->arena, plan, left);
    append_values(query->arena, plan, right);
    return define_like(query, plan, left);
}

static Relation *remove_duplicates(Query *query, const Relation *relation)
{
    Grouping grouping = start_grouping(query, 0);
    return distinct_rows(query, &grouping, relation);
}

/* INTERSECT and EXCEPT keep the distinct left rows that have a twin on the right, or lack one. */
static Relation *match_rows(Query *query, const Ast *node, const Relation *left,
                            const Relation *right)
{
    Arena *arena = query->arena;
    Relation *result = remove_duplicates(query, left);
    ExpressionList conditions = {0};
    FOR_EACH (field, result->fields) {
        ExpressionList twins =
            ARGUMENTS(arena, field.value, right->fields.items[field_index].value);
        PUSH(arena, conditions, make_comparison(arena, FUNCTION_NOT_DISTINCT, twins, node->span));
    }
    result->plan = plan_join(query, node->kind == AST_INTERSECT ? JOIN_SEMI : JOIN_ANTI,
                             result->plan, right->plan, conditions);
    return result;
}

static Relation *bind_set_operation(const Scope *outer, const Ast *node)
{
    Arena *arena = outer->arena;
    Query *query = outer->binder->query;
    const char *name = node->kind == AST_UNION    ? "UNION"
                       : node->kind == AST_EXCEPT ? "EXCEPT"
                                                  : "INTERSECT";
    if (node->kind != AST_UNION && node->flags & FLAG_ALL)
        fail(arena, ERROR_UNSUPPORTED, node->span, "%s ALL is not supported", name);

    RelationList parts = {0};
    assert(node->items.count >= 2);
    FOR_EACH (item, node->items) {
        PUSH(arena, parts, bind_query(outer, item));
        if (LAST(parts)->fields.count != parts.items[0]->fields.count)
            fail(arena, ERROR_QUERY, item->span,
                 "the queries of %s differ in their number of columns: %zu and %zu", name,
                 parts.items[0]->fields.count, LAST(parts)->fields.count);
    }
    convert_fields(arena, parts, column_types(arena, parts, MIX_ROWS, node->span));

    if (node->kind != AST_UNION)
        return match_rows(query, node, parts.items[0], parts.items[1]);
    Relation *all = unite(query, parts.items, parts.count);
    return node->flags & FLAG_ALL ? all : remove_duplicates(query, all);
}

/* A row's fields are expressions over a single row, joined with their subqueries. */
static Relation *bind_row(const Scope *outer, const Ast *row, const Relation *first_row)
{
    Arena *arena = outer->arena;
    if (first_row && row->items.count != first_row->fields.count)
        fail(arena, ERROR_QUERY, row->span,
             "the rows of VALUES differ in their number of columns: %zu and %zu",
             first_row->fields.count, row->items.count);
    check_column_count(arena, row->items.count, row->span);

    SubqueryList subqueries = {0};
    Relation nothing = {0};
    Scope scope = inner_scope(outer, &nothing, "VALUES");
    scope.subqueries = &subqueries;

    Relation *relation = relation_create(arena, NULL);
    FOR_EACH (item, row->items) {
        Expression *value = bind_expression(&scope, item);
        /* Names come from the first row, and indexing those of a long list would be slow. */
        if (first_row)
            PUSH(arena, relation->fields, (Field){.name = "value", .value = value});
        else
            relation_add(arena, relation, NULL, arena_format(arena, "col%zu", item_index), value);
    }
    relation->plan = attach_subqueries(plan_single_row(outer->binder->query), subqueries);
    return relation;
}

Relation *bind_values(const Scope *outer, const Ast *node, const Type *types)
{
    Arena *arena = outer->arena;
    Query *query = outer->binder->query;
    size_t reads_before = reads_so_far(outer);
    bool has_subqueries = false;
    RelationList rows = {0};
    assert(node->items.count > 0);
    FOR_EACH (row, node->items) {
        PUSH(arena, rows, bind_row(outer, row, rows.count ? rows.items[0] : NULL));
        has_subqueries |= LAST(rows)->plan->kind != PLAN_VALUES;
    }
    convert_fields(arena, rows, types ? types : column_types(arena, rows, MIX_VALUES, node->span));

    if (has_subqueries || reads_so_far(outer) > reads_before) {
        FOR_EACH (row, rows)
            compute_fields(outer->binder, row, (int)query->columns.count);
        return unite(query, rows.items, rows.count);
    }
    Plan *values = plan_create(query, PLAN_VALUES, NULL);
    values->row_count = rows.count;
    FOR_EACH (row, rows)
        append_values(arena, values, row);
    return define_like(query, values, rows.items[0]);
}

/* Each CTE opens a scope of its own, so that it sees just those before it. */
const Scope *enter_with(const Scope *outer, const Ast *with)
{
    Arena *arena = outer->arena;
    refuse_node(arena, with && with->flags & FLAG_RECURSIVE ? with : NULL, "WITH RECURSIVE");
    AstList definitions = ast_items(with);
    NameIndex names = {0};
    FOR_EACH (definition, definitions) {
        if (name_index_find(&names, definition->text) != NOT_FOUND)
            fail(arena, ERROR_QUERY, definition->span, "WITH defines \"%s\" twice",
                 definition->text);
        name_index_add(arena, &names, definition->text);

        Scope *scope = NEW(arena, Scope);
        *scope = inner_scope(outer, NULL, "WITH");
        scope->common_table = NEW(arena, CommonTable);
        *scope->common_table = (CommonTable){.definition = definition, .scope = outer};
        outer = scope;
    }
    return outer;
}

static Relation *bind_ordered(const Scope *outer, const Ast *body, const Ast *order)
{
    if (body->kind == AST_SELECT)
        return bind_select(outer, body, order);
    Relation *relation = bind_query(outer, body);
    SubqueryList subqueries = {0};
    Scope scope = inner_scope(outer, relation, "the ORDER BY of a combined query");
    scope.subqueries = &subqueries;
    Plan *sort = bind_order(&scope, order, relation);
    relation->plan = attach_subqueries(relation->plan, subqueries);
    apply_order(relation, sort);
    return relation;
}

static Relation *bind_decorated(const Scope *outer, const Ast *node)
{
    const Scope *scope = enter_with(outer, node->query.with);
    Relation *relation = bind_ordered(scope, node->query.body, node->query.order);
    apply_limit(scope, relation, node->query.limit, node->query.offset);
    return relation;
}

Relation *bind_query(const Scope *outer, const Ast *node)
{
    Relation *relation;
    enter_level(outer->binder, node->span);
    switch (node->kind) {
    case AST_SELECT: relation = bind_select(outer, node, NULL); break;
    case AST_VALUES: relation = bind_values(outer, node, NULL); break;
    case AST_QUERY: relation = bind_decorated(outer, node); break;
    case AST_DESCRIBE:
    case AST_SHOW_TABLES: relation = bind_description(outer, node); break;
    default: relation = bind_set_operation(outer, node);
    }
    leave_level(outer->binder);
    return relation;
}
