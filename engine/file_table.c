#include "engine/file_table.h"

#include "engine/schema.h"
#include "formats/files.h"
#include "runtime/arrow.h"

#include <stdlib.h>
#include <string.h>

struct FileTable {
    FileFormat format;
    bool all_text;

    /* All of these describe the files as they were at `stamp`, or are null. */
    char *stamp;
    const FormatsModule *module;
    Dataset *dataset;
    struct ArrowSchema schema;
    Table *loaded; /* its columns are in the files' order, and have their names */

    bool complete; /* whether `loaded` has its rows */
    char path[];
};

_Noreturn static void fail_for_memory(Arena *arena, const char *path)
{
    fail_out_of_memory(arena, arena_format(arena, "opening \"%s\"", path));
}

FileTable *file_table_create(Arena *arena, const char *path, FileFormat format, bool all_text)
{
    size_t size = strlen(path) + 1;
    FileTable *files = calloc(1, sizeof *files + size);
    if (!files)
        fail_for_memory(arena, path);
    files->format = format;
    files->all_text = all_text;
    memcpy(files->path, path, size);
    return files;
}

static void unload(FileTable *files)
{
    table_destroy(files->loaded);
    files->loaded = NULL;
    files->complete = false;
}

static void forget(FileTable *files)
{
    unload(files);
    if (files->schema.release)
        files->schema.release(&files->schema);
    if (files->dataset)
        files->module->close(files->dataset);
    free(files->stamp);
    files->dataset = NULL;
    files->stamp = NULL;
}

void file_table_destroy(FileTable *files)
{
    if (files)
        forget(files);
    free(files);
}

static bool should_stop(const void *resources)
{
    return is_cancelled(resources);
}

static ReadContext read_context(const Resources *resources, Error *error)
{
    return (ReadContext){thread_pool_size(resources->threads), should_stop, resources, error};
}

TableSource file_table_open(FileTable *files, Arena *arena, const Resources *resources,
                            const char *name)
{
    FileSet set = file_set_find(arena, files->path, files->format);
    set.all_text = files->all_text;
    const char *stamp = file_set_stamp(arena, &set);
    if (!files->stamp || strcmp(stamp, files->stamp) != 0) {
        forget(files);
        ReadContext context = read_context(resources, arena->error);
        files->module = formats_module_load(arena->error);
        if (files->module)
            files->dataset = files->module->open(&set, &context, &files->schema);
        if (!files->dataset)
            fail_with_error(arena);
        files->stamp = strdup(stamp);
        if (!files->stamp)
            fail_for_memory(arena, files->path);
    }
    return schema_from_arrow(arena, name, &files->schema);
}

void file_table_stream(const FileTable *files, Arena *arena, const Resources *resources,
                       const int *columns, Table *table)
{
    Error reading = {0}, storing = {0};
    ReadContext context = read_context(resources, &reading);
    struct ArrowArrayStream stream;
    if (files->module->read(files->dataset, columns, table_column_count(table), &context,
                            &stream) &&
        table_append_arrow(table, &stream, resources, &storing))
        return;
    if (reading.kind == ERROR_NONE && (storing.kind == ERROR_DATA || storing.kind == ERROR_FILE))
        fail(arena, storing.kind, NO_SPAN, "cannot load \"%s\": %s", files->path, storing.message);
    *arena->error = reading.kind == ERROR_NONE ? storing : reading;
    fail_with_error(arena);
}

/* Sets each `storage_column`, and returns whether every used column has one. */
static bool find_loaded(const FileTable *files, TableSource *schema, const bool *used)
{
    int next = 0, loaded_count = files->complete ? table_column_count(files->loaded) : 0;
    bool all_found = files->complete;
    for (int index = 0; index < schema->column_count; index++) {
        SourceColumn *column = &schema->columns[index];
        bool found = next < loaded_count &&
                     strcmp(table_column(files->loaded, next)->name, column->name) == 0;
        column->storage_column = found ? next++ : -1;
        all_found = all_found && (found || !used[index]);
    }
    return all_found;
}

/* A table cannot gain a column, so those that it had are read again with the new ones. */
Table *file_table_load(FileTable *files, Arena *arena, const Resources *resources,
                       TableSource *schema, const bool *used)
{
    if (find_loaded(files, schema, used))
        return files->loaded;

    size_t width = (size_t)schema->column_count;
    TableSource wanted = {.name = schema->name, .columns = NEW_ARRAY(arena, SourceColumn, width)};
    int *ordinals = NEW_ARRAY(arena, int, width);
    for (int index = 0; index < schema->column_count; index++) {
        SourceColumn *column = &schema->columns[index];
        if (used[index] || column->storage_column >= 0) {
            column->storage_column = wanted.column_count++;
            wanted.columns[column->storage_column] = *column;
            ordinals[column->storage_column] = index;
        }
    }
    unload(files);
    files->loaded = schema_create_table(arena, resources->memory, &wanted);
    file_table_stream(files, arena, resources, ordinals, files->loaded);
    files->complete = true;
    return files->loaded;
}

static Table *load_by_name(FileTable *files, Arena *arena, const Resources *resources,
                           const char *name, NameList columns)
{
    TableSource schema = file_table_open(files, arena, resources, name);
    bool *used = NEW_ARRAY(arena, bool, (size_t)schema.column_count);
    for (int index = 0; index < schema.column_count; index++)
        used[index] = is_listed(schema.columns[index].name, columns.items, columns.count);
    return file_table_load(files, arena, resources, &schema, used);
}

const FileOperations file_table_operations = {load_by_name, file_table_destroy};
