#include "engine/file_table.h"

#include "engine/schema.h"
#include "formats/files.h"
#include "runtime/arrow.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct FileTable {
    FileFormat format;
    const FileOptions *options;

    /* All of these describe the files as they were at `stamp`, or are null. */
    char *stamp;
    const FormatsModule *module;
    Dataset *dataset;
    struct ArrowSchema schema;
    Table *loaded; /* its columns are in the files' order, and have their names */

    bool complete; /* whether `loaded` has its rows */
    FileCursor *cursors;
    char path[];
};

struct FileCursor {
    FileCursor *next;
    const FileTable *files;
    const Resources *resources;
    struct ArrowArrayStream stream;
    Error reading;
    int64_t rows_wanted;
    bool ended;
};

enum { VALUE_BYTES = 8 };

_Noreturn static void fail_for_memory(Arena *arena, const char *path)
{
    fail_out_of_memory(arena, arena_format(arena, "opening \"%s\"", path));
}

FileTable *file_table_create(Arena *arena, const char *path, FileFormat format,
                             const FileOptions *options)
{
    size_t size = strlen(path) + 1;
    FileTable *files = calloc(1, sizeof *files + size);
    if (!files)
        fail_for_memory(arena, path);
    files->format = format;
    files->options = options;
    memcpy(files->path, path, size);
    return files;
}

static void unload(FileTable *files)
{
    table_destroy(files->loaded);
    files->loaded = NULL;
    files->complete = false;
}

void file_table_finish(FileTable *files)
{
    while (files->cursors) {
        FileCursor *cursor = files->cursors;
        files->cursors = cursor->next;
        if (cursor->stream.release)
            cursor->stream.release(&cursor->stream);
        free(cursor);
    }
    if (!files->complete)
        unload(files);
}

static void forget(FileTable *files)
{
    file_table_finish(files);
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
    if (files->options)
        set.options = *files->options;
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

size_t file_table_estimate(FileTable *files, Arena *arena, const Resources *resources,
                           const bool *used)
{
    (void)resources;
    FileSet set = file_set_find(arena, files->path, files->format);
    size_t bytes = 0, count = 0;
    struct stat status;
    for (size_t index = 0; index < set.path_count; index++)
        bytes += stat(set.paths[index], &status) == 0 ? (size_t)status.st_size : 0;
    for (int64_t index = 0; index < files->schema.n_children; index++)
        count += used[index];
    return 2 * bytes * count / (size_t)MAX(files->schema.n_children, 1);
}

FileCursor *file_cursor_open(FileTable *files, Arena *arena, const Resources *resources,
                             const int *columns, int column_count, FileBounds bounds)
{
    (void)bounds;
    FileCursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        fail_for_memory(arena, files->path);
    *cursor = (FileCursor){.next = files->cursors, .files = files, .resources = resources};
    files->cursors = cursor;
    ReadContext context = read_context(resources, &cursor->reading);
    if (files->module->read(files->dataset, columns, column_count, &context, &cursor->stream))
        return cursor;
    *arena->error = cursor->reading;
    fail_with_error(arena);
}

static int slab_schema(struct ArrowArrayStream *slab, struct ArrowSchema *schema)
{
    FileCursor *cursor = slab->private_data;
    return cursor->stream.get_schema(&cursor->stream, schema);
}

static int slab_next(struct ArrowArrayStream *slab, struct ArrowArray *batch)
{
    FileCursor *cursor = slab->private_data;
    batch->release = NULL;
    if (cursor->rows_wanted <= 0)
        return 0;
    int code = cursor->stream.get_next(&cursor->stream, batch);
    cursor->ended = !batch->release;
    cursor->rows_wanted -= cursor->ended ? 0 : batch->length;
    return code;
}

static const char *slab_error(struct ArrowArrayStream *slab)
{
    return ((FileCursor *)slab->private_data)->reading.message;
}

static void slab_release(struct ArrowArrayStream *slab)
{
    slab->release = NULL;
}

bool file_cursor_append(FileCursor *cursor, Arena *arena, Table *table, size_t bytes)
{
    const FileTable *files = cursor->files;
    Error storing = {0};
    cursor->rows_wanted = (int64_t)(bytes / VALUE_BYTES) / MAX(table_column_count(table), 1) + 1;
    struct ArrowArrayStream slab = {slab_schema, slab_next, slab_error, slab_release, cursor};
    if (table_append_arrow(table, &slab, cursor->resources, &storing))
        return !cursor->ended;
    Error reading = cursor->reading;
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

bool file_table_has_loaded(const FileTable *files, const TableSource *schema, const bool *used)
{
    int next = 0, loaded_count = files->complete ? table_column_count(files->loaded) : 0;
    for (int index = 0; index < schema->column_count; index++) {
        if (next < loaded_count &&
            strcmp(table_column(files->loaded, next)->name, schema->columns[index].name) == 0)
            next++;
        else if (used[index])
            return false;
    }
    return files->complete;
}

/* A table cannot gain a column, so those that it had are read again with the new ones. */
Table *file_table_load(FileTable *files, Arena *arena, const Resources *resources,
                       TableSource *schema, const bool *used, FileBounds bounds)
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
    FileCursor *cursor =
        file_cursor_open(files, arena, resources, ordinals, wanted.column_count, bounds);
    file_cursor_append(cursor, arena, files->loaded, SIZE_MAX);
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
    return file_table_load(files, arena, resources, &schema, used, (FileBounds){0});
}

const FileOperations file_table_operations = {load_by_name, file_table_destroy};
