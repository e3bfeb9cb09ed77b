#include "engine/schema.h"

#include "runtime/arrow.h"

#include <string.h>

/* What to call an Arrow type that has no SQL type. */
static const char *unsupported_name(Arena *arena, const struct ArrowSchema *field)
{
    static const struct {
        const char *prefix, *name;
    } names[] = {
        {"z", "BLOB"},
        {"Z", "BLOB"},
        {"vz", "BLOB"},
        {"w:", "BLOB"},
        {"tt", "TIME"},
        {"+l", "LIST"},
        {"+L", "LIST"},
        {"+v", "LIST"},
        {"+w", "ARRAY"},
        {"+m", "MAP"},
        {"+s", "STRUCT"},
        {"+u", "UNION"},
        {"d:", "DECIMAL beyond 38 digits"},
    };
    const char *format = field->dictionary ? field->dictionary->format : field->format;
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strncmp(format, names[index].prefix, strlen(names[index].prefix)) == 0)
            return names[index].name;
    return arena_format(arena, "Arrow's \"%s\"", format);
}

static TableSource empty_schema(Arena *arena, const char *name, int column_count)
{
    return (TableSource){.name = arena_format(arena, "%s", name),
                         .columns = NEW_ARRAY(arena, SourceColumn, (size_t)column_count),
                         .column_count = column_count};
}

TableSource schema_from_arrow(Arena *arena, const char *name, const struct ArrowSchema *schema)
{
    TableSource table = empty_schema(arena, name, (int)schema->n_children);
    for (int index = 0; index < table.column_count; index++) {
        const struct ArrowSchema *field = schema->children[index];
        SourceColumn *column = &table.columns[index];
        column->name = field->name && field->name[0] ? arena_format(arena, "%s", field->name)
                                                     : arena_format(arena, "column%d", index);
        if (!arrow_field_type(field, &column->type))
            column->unsupported = unsupported_name(arena, field);
    }
    return table;
}

TableSource schema_from_table(Arena *arena, const Table *table)
{
    TableSource schema = empty_schema(arena, table_name(table), table_column_count(table));
    for (int index = 0; index < schema.column_count; index++) {
        const ColumnDefinition *column = table_column(table, index);
        schema.columns[index] = (SourceColumn){.name = arena_format(arena, "%s", column->name),
                                               .type = column->type,
                                               .not_null = column->not_null};
    }
    return schema;
}

Table *schema_create_table(Arena *arena, MemoryPool *memory, const TableSource *schema)
{
    ColumnDefinition *columns = NEW_ARRAY(arena, ColumnDefinition, (size_t)schema->column_count);
    for (int index = 0; index < schema->column_count; index++) {
        const SourceColumn *column = &schema->columns[index];
        if (column->unsupported)
            fail(arena, ERROR_UNSUPPORTED, NO_SPAN,
                 "column \"%s\" of \"%s\" has the type %s, which is not supported", column->name,
                 schema->name, column->unsupported);
        columns[index] = (ColumnDefinition){column->name, column->type, column->not_null};
    }
    Table *table = table_create(memory, schema->name, columns, schema->column_count);
    if (!table) {
        memory_error(memory, arena->error, "creating a table");
        fail_with_error(arena);
    }
    return table;
}
