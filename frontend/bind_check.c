/* Binds CHECK constraints. Like a view, a constraint is kept as text and bound
 * again at each use, over the scan that the use provides. */

#include "frontend/binder.h"

#include <string.h>

static void bind_check(const Scope *scope, const Ast *node, CheckList *checks)
{
    if (node->kind != AST_CHECK)
        return;
    Arena *arena = scope->arena;
    Check check = {
        .text = arena_copy_string(arena, node->source.bytes, (size_t)node->source.length),
        .condition = convert(arena, bind_expression(scope, node->operand), TYPE(BOOLEAN)),
    };
    PUSH(arena, *checks, check);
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
    FOR_EACH (element, table->items) {
        bind_check(&scope, element, &checks);
        FOR_EACH (constraint, element->items)
            bind_check(&scope, constraint, &checks);
    }
    return checks;
}

CheckList bind_checks(Query *query, Environment *environment, const char *table_definition,
                      ColumnList columns)
{
    Binder binder = {.arena = query->arena, .environment = environment, .query = query};
    Ast *table =
        parse_script(query->arena, table_definition, strlen(table_definition)).items[0]->root;
    ast_relocate(table, NO_SPAN);
    return bind_table_checks(&binder, table, columns);
}

ColumnList unscanned_columns(Query *query, const SourceColumn *columns, size_t count)
{
    ColumnList list = {0};
    for (size_t index = 0; index < count; index++)
        PUSH(query->arena, list, query_add_column(query, columns[index].name, columns[index].type));
    return list;
}
