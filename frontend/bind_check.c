/* Binds CHECK constraints. Like a view, a constraint is kept as text and bound
 * again at each use, over the scan that the use provides. */

#include "frontend/definitions.h"

static Check bind_check(const Scope *scope, const Ast *node)
{
    Arena *arena = scope->arena;
    return (Check){
        .text = arena_copy_string(arena, node->source.bytes, (size_t)node->source.length),
        .condition = convert(arena, bind_expression(scope, node->operand), TYPE(BOOLEAN)),
    };
}

CheckList bind_table_checks(Binder *binder, const Ast *table, ColumnList columns)
{
    Arena *arena = binder->arena;
    Relation *row = relation_create(arena, NULL);
    FOR_EACH (column, columns)
        relation_add(arena, row, table->text, column->name, expression_column(arena, column));
    Scope top = {.binder = binder, .arena = arena};
    Scope scope = inner_scope(&top, row, "CHECK");
    binder->stored_definition = "a CHECK constraint";

    CheckList checks = {0};
    ConstraintList constraints = list_constraints(arena, table, AST_CHECK);
    FOR_EACH (constraint, constraints)
        PUSH(arena, checks, bind_check(&scope, constraint.node));
    return checks;
}

CheckList bind_checks(Query *query, Environment *environment, const char *table_definition,
                      ColumnList columns)
{
    Binder binder = {.arena = query->arena, .environment = environment, .query = query};
    query->session = &environment->session;
    const Ast *table = parse_definition(query->arena, table_definition, NO_SPAN);
    return bind_table_checks(&binder, table, columns);
}

ColumnList unscanned_columns(Query *query, const SourceColumn *columns, size_t count)
{
    ColumnList list = {0};
    for (size_t index = 0; index < count; index++)
        PUSH(query->arena, list, query_add_column(query, columns[index].name, columns[index].type));
    return list;
}
