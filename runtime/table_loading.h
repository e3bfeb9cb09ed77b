/* How rows from any source get into a table: one or more calls of `table_feed`,
 * and then `table_settle`, whatever they returned. */
#pragma once

#include "runtime/column.h"

/* Appends the source's rows of column number `index`, with `column_append`. */
typedef bool (*ColumnFeeder)(const void *source, int index, Column *column, Error *error);

/* Feeds `rows` provisional rows to every column, in parallel. */
bool table_feed(Table *table, ColumnFeeder feeder, const void *source, int64_t rows,
                const Resources *resources, Error *error);
/* Keeps the provisional rows if `succeeded`, and else drops them. Returns `succeeded`. */
bool table_settle(Table *table, bool succeeded, const Resources *resources);
