/* A table that lives in files. It knows their schema, and keeps in memory only
 * the columns that queries have read. All but `file_table_destroy` run inside
 * `arena_try`. */
#pragma once

#include "formats/module.h"
#include "ir/source.h"
#include "runtime/api/catalog.h"

/* For the catalog, and the compiled programs that read it. */
extern const FileOperations file_table_operations;

/* Touches no file yet. `format` and `all_text` are as in a FileSet. */
FileTable *file_table_create(Arena *arena, const char *path, FileFormat format, bool all_text);
/* Accepts null. */
void file_table_destroy(FileTable *files);

/* The schema as it is now. If the files have changed, what was loaded is dropped. */
TableSource file_table_open(FileTable *files, Arena *arena, const Resources *resources,
                            const char *name);

/* A table with at least the `used` columns of `schema`, which came from
 * `file_table_open`. Sets each `storage_column`, to -1 for a column that is absent. */
Table *file_table_load(FileTable *files, Arena *arena, const Resources *resources,
                       TableSource *schema, const bool *used);

/* Appends the rows to `table`, whose column i is the files' columns[i], and keeps none. */
void file_table_stream(const FileTable *files, Arena *arena, const Resources *resources,
                       const int *columns, Table *table);
