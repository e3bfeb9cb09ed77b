/* Binds whole statements. It checks what the text and the catalog can tell, and
 * changes nothing: the engine carries the statement out. */

#include "frontend/binder.h"

/* Makes the relation the query's result. */
static Query *finish_query(Binder *binder, Relation *relation, Span span)
{
    Query *query = binder->query;
    FOR_EACH (field, relation->fields)
        relation->fields.items[field_index].value = settle_null(binder->arena, field.value);
    compute_fields(binder, relation, 0);

    query->plan = relation->plan;
    FOR_EACH (field, relation->fields) {
        PUSH(binder->arena, query->outputs, field.value->column);
        PUSH(binder->arena, query->output_names, field.name);
    }
    check_plan_depth(query, span);
    return query;
}

/* The positions of the named columns, each of which may be named once. */
static OrdinalList find_columns(Arena *arena, const TableSource *table, AstList names)
{
    NameIndex index = {0};
    NameList known = {0};
    for (int ordinal = 0; ordinal < table->column_count; ordinal++) {
        name_index_add(arena, &index, table->columns[ordinal].name);
        PUSH(arena, known, table->columns[ordinal].name);
    }

    OrdinalList ordinals = {0};
    bool *is_named = NEW_ARRAY(arena, bool, known.count);
    FOR_EACH (name, names) {
        int ordinal = name_index_find(&index, name->text);
        if (ordinal == NOT_FOUND)
            fail_for_name(arena, name->span, name->text, known, "table \"%s\" has no column \"%s\"",
                          table->name, name->text);
        if (is_named[ordinal])
            fail(arena, ERROR_QUERY, name->span, "column \"%s\" is named twice", name->text);
        is_named[ordinal] = true;
        PUSH(arena, ordinals, ordinal);
    }
    return ordinals;
}

typedef struct {
    const Ast *node;
    AstList names;
} Key;

static void add_keys(Arena *arena, Statement *statement, const Key *keys, size_t count)
{
    TableSource table = {.name = statement->name,
                         .columns = statement->columns.items,
                         .column_count = (int)statement->columns.count};
    bool has_primary_key = false;
    for (const Key *key = keys; count > 0; key++, count--) {
        OrdinalList ordinals = find_columns(arena, &table, key->names);
        PUSH(arena, statement->unique_keys, ordinals);
        if (!(key->node->flags & FLAG_PRIMARY))
            continue;
        if (has_primary_key)
            fail(arena, ERROR_QUERY, key->node->span, "table \"%s\" has two primary keys",
                 table.name);
        has_primary_key = true;
        FOR_EACH (ordinal, ordinals)
            table.columns[ordinal].not_null = true;
    }
}

static void define_columns(Arena *arena, Statement *statement, const Ast *node)
{
    LIST(Key) keys = {0};
    NameIndex names = {0};
    FOR_EACH (element, node->items) {
        if (element->kind == AST_KEY)
            PUSH(arena, keys, (Key){element, element->items});
        refuse_node(arena, element->kind == AST_FOREIGN_KEY ? element : NULL, "FOREIGN KEY");
        if (element->kind != AST_COLUMN_DEFINITION)
            continue;
        if (name_index_find(&names, element->text) != NOT_FOUND)
            fail(arena, ERROR_QUERY, element->span, "column \"%s\" is defined twice",
                 element->text);
        name_index_add(arena, &names, element->text);

        SourceColumn column = {.name = element->text, .type = bind_type(arena, element->operand)};
        AstList itself = {.items = &node->items.items[element_index], .count = 1};
        FOR_EACH (constraint, element->items) {
            if (constraint->kind == AST_KEY)
                PUSH(arena, keys, (Key){constraint, itself});
            else if (constraint->kind == AST_NOT_NULL)
                column.not_null = true;
            else if (constraint->kind != AST_CHECK)
                refuse_node(arena, constraint,
                            constraint->kind == AST_DEFAULT ? "DEFAULT" : "REFERENCES");
        }
        PUSH(arena, statement->columns, column);
        check_column_count(arena, statement->columns.count, element->span);
    }
    add_keys(arena, statement, keys.items, keys.count);
}

static const char *copy_source(Arena *arena, const AstStatement *statement)
{
    return arena_copy_string(arena, statement->source.bytes, (size_t)statement->source.length);
}

static void bind_create_table(const Scope *top, Statement *statement, const AstStatement *source)
{
    const Ast *node = source->root;
    if (!node->operand) {
        define_columns(top->arena, statement, node);
        ColumnList columns = unscanned_columns(top->binder->query, statement->columns.items,
                                               statement->columns.count);
        if (bind_table_checks(top->binder, node, columns).count > 0)
            statement->table_definition = copy_source(top->arena, source);
        return;
    }
    Query *query = finish_query(top->binder, bind_definition(top, node), node->span);
    statement->query = query;
    FOR_EACH (output, query->outputs)
        PUSH(top->arena, statement->columns,
             (SourceColumn){.name = query->output_names.items[output_index], .type = output->type});
}

/* Binding the view now reports its errors where they are written. */
static void bind_create_view(const Scope *top, Statement *statement, const AstStatement *source)
{
    Binder *binder = top->binder;
    binder->stored_definition = "a view";
    if (statement->or_replace)
        PUSH(top->arena, binder->open_views, statement->name);
    finish_query(binder, bind_definition(top, source->root), source->root->span);
    statement->view_definition = copy_source(top->arena, source);
}

/* VALUES goes straight to the table's types: its rows need have no type in common. */
static Relation *bind_inserted_rows(const Scope *top, const Ast *query, const TableSource *table,
                                    OrdinalList targets)
{
    Arena *arena = top->arena;
    bool is_values = query->kind == AST_VALUES;
    Relation *rows = is_values ? NULL : bind_query(top, query);
    size_t width = rows ? rows->fields.count : query->items.items[0]->items.count;
    if (width != targets.count)
        fail(arena, ERROR_QUERY, rows ? query->span : query->items.items[0]->span,
             "INSERT into \"%s\" needs %zu value%s in each row, and has %zu", table->name,
             targets.count, targets.count == 1 ? "" : "s", width);
    if (rows)
        return rows;

    Type *types = NEW_ARRAY(arena, Type, width);
    FOR_EACH (ordinal, targets)
        types[ordinal_index] = table->columns[ordinal].type;
    return bind_values(top, query, types);
}

static Query *bind_insert(const Scope *top, const Ast *node)
{
    Arena *arena = top->arena;
    Environment *environment = top->binder->environment;
    if (environment->find_view(environment, node->text))
        fail(arena, ERROR_QUERY, node->span, "cannot insert into the view \"%s\"", node->text);
    const TableSource *table = environment->find_table(environment, arena, node->text, node->span);
    if (!table)
        fail_for_table(top, "table", node->text, node->span);

    OrdinalList targets = find_columns(arena, table, node->items);
    Relation *result = relation_create(arena, NULL);
    for (int ordinal = 0; ordinal < table->column_count; ordinal++) {
        const SourceColumn *column = &table->columns[ordinal];
        if (column->unsupported)
            fail(arena, ERROR_UNSUPPORTED, node->span,
                 "inserting into a table with a column of type %s is not supported",
                 column->unsupported);
        relation_add(arena, result, NULL, column->name, expression_null(arena, column->type));
        if (node->items.count == 0)
            PUSH(arena, targets, ordinal);
    }

    Relation *rows = bind_inserted_rows(top, node->operand, table, targets);
    FOR_EACH (ordinal, targets) {
        Expression *value =
            read_value(arena, rows->fields.items[ordinal_index].value, node->operand->span);
        result->fields.items[ordinal].value = convert(arena, value, table->columns[ordinal].type);
    }
    result->plan = rows->plan;
    return finish_query(top->binder, result, node->span);
}

static void check_dropped(const Scope *top, const Ast *node)
{
    Environment *environment = top->binder->environment;
    NameList names = environment->list_names(environment, top->arena);
    if (!(node->flags & FLAG_IF_NEEDED) && !is_listed(node->text, names.items, names.count))
        fail_for_table(top, node->kind == AST_DROP_VIEW ? "view" : "table", node->text, node->span);
}

Statement *bind_statement(Arena *arena, const AstStatement *statement, Environment *environment)
{
    const Ast *node = statement->root;
    Binder binder = {.arena = arena, .environment = environment, .query = query_create(arena)};
    Scope top = {.binder = &binder, .arena = arena};
    Statement *bound = NEW(arena, Statement);
    *bound = (Statement){.name = node->text,
                         .name_span = node->text ? node->span : NO_SPAN,
                         .or_replace = node->flags & FLAG_OR_REPLACE,
                         .if_needed = node->flags & FLAG_IF_NEEDED};
    if (bound->or_replace && bound->if_needed)
        fail(arena, ERROR_SYNTAX, node->span, "OR REPLACE and IF NOT EXISTS exclude each other");

    switch (node->kind) {
    case AST_CREATE_TABLE:
        bound->kind = STATEMENT_CREATE_TABLE;
        bind_create_table(&top, bound, statement);
        break;
    case AST_CREATE_VIEW:
        bound->kind = STATEMENT_CREATE_VIEW;
        bind_create_view(&top, bound, statement);
        break;
    case AST_INSERT:
        bound->kind = STATEMENT_INSERT;
        refuse_node(arena, node->change.source ? NULL : node, "DEFAULT VALUES");
        bound->query = bind_insert(enter_with(&top, node->change.with), node);
        break;
    case AST_UPDATE:
    case AST_DELETE:
    case AST_CREATE_MACRO:
    case AST_CREATE_INDEX:
    case AST_DROP_MACRO:
    case AST_DROP_INDEX: refuse_node(arena, node, "this statement"); break;
    case AST_DROP_TABLE:
    case AST_DROP_VIEW:
        bound->kind = node->kind == AST_DROP_VIEW ? STATEMENT_DROP_VIEW : STATEMENT_DROP_TABLE;
        check_dropped(&top, node);
        break;
    case AST_SET:
        bound->kind = STATEMENT_SET;
        bound->setting_value = node->operand->text;
        break;
    default:
        bound->kind = STATEMENT_SELECT;
        bound->query = finish_query(&binder, bind_query(&top, node), node->span);
    }
    return bound;
}
