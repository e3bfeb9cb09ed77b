#include "ir/source.h"

#define ROWS_OF_ANY_TABLE (INT64_C(1) << 48)

Range declared_range(const SourceColumn *column)
{
    if (!machine_is_integer(type_machine(column->type)))
        return (Range){0};
    return column->checked ? column->allowed : type_range(column->type);
}

static bool is_key(const TableSource *table, int column)
{
    for (int index = 0; index < table->key_count; index++)
        if (table->keys[index].column_count == 1 && table->keys[index].columns[0] == column)
            return true;
    return false;
}

void assume_only_schema(TableSource *table)
{
    table->most_rows = ROWS_OF_ANY_TABLE;
    if (table->rows == 0)
        table->sample = NULL;
    for (int index = 0; index < table->column_count; index++) {
        SourceColumn *column = &table->columns[index];
        MachineType type = type_machine(column->type);
        /* A column without values holds zeros. */
        Range range = range_union(declared_range(column), (Range){0, 0});
        bool narrows = machine_is_integer(type) && type != MACHINE_I1;
        column->facts = (ColumnFacts){.stored = narrows ? machine_holding(range) : type,
                                      .stored_starts = MACHINE_I64,
                                      .range = range,
                                      .has_nulls = !column->not_null,
                                      .unique = column->not_null && is_key(table, index),
                                      .distinct = column->facts.distinct};
    }
}
