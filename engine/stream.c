#include "engine/stream.h"

#include "engine/insert.h"
#include "engine/job_tables.h"
#include "engine/schema.h"
#include "ir/plan_copy.h"
#include "passes/stream/stream.h"

/* As fractions of the memory limit: the most that one scan loads whole, and a slab. */
enum { LOADED_FRACTION = 4, SLAB_FRACTION = 16 };
/* A limit is tried on this much first, and then on twice as much each time. */
enum { FIRST_SLAB_BYTES = 1 << 20, SMALLEST_SLAB_BYTES = 1 << 10 };

static void describe_schema(void *context, Arena *arena, TableSource *table, const bool *used)
{
    (void)context, (void)arena, (void)used;
    table->rows = 0;
}

static FileTable *files_of(const TableSource *table)
{
    return ((const JobTable *)table)->files;
}

static size_t slab_bytes(const Resources *resources)
{
    return (size_t)capacity_for(resources, (int64_t)memory_limit(resources->memory) / SLAB_FRACTION,
                                SMALLEST_SLAB_BYTES);
}

static void measure(Job *job, TableScan *scan)
{
    const Resources *resources = &job->connection->resources;
    const TableSource *table = scan->scan->table;
    bool *used = NEW_ARRAY(&job->arena, bool, (size_t)table->column_count);
    FOR_EACH (column, scan->scan->columns)
        used[column->ordinal] = true;
    if (file_table_has_loaded(files_of(table), table, used))
        return;
    scan->bytes = file_table_estimate(files_of(table), &job->arena, resources, used);
    scan->is_too_large = scan->bytes > slab_bytes(resources) * (SLAB_FRACTION / LOADED_FRACTION);
    scan->is_slow_to_read = scan->bytes > FIRST_SLAB_BYTES;
}

/* Scans of one table share its load, so only a lone one can leave rows out. */
static void bound_loads(Query *query, TableScans scans)
{
    FOR_EACH (scan, scans) {
        size_t readers = 0;
        FOR_EACH (other, scans)
            readers += other.scan->table == scan.scan->table;
        ((JobTable *)scan.scan->table)->bounds =
            readers == 1 ? scan_bounds(query, scan) : (FileBounds){0};
    }
}

typedef struct {
    Job *job;
    const Query *query;
    Receiver receiver;
} Run;

static void run_copy(Arena *arena, void *context)
{
    const Run *run = context;
    const Query *query = run->query;
    job_execute(run->job, query_copy(arena, query, query->plan, query->outputs), run->receiver);
}

/* Each run is planned on its own facts, in memory that is given back after it. */
static void run_again(Job *job, const Query *query, Receiver receiver)
{
    Arena arena = {.control = job->arena.control};
    bool ran = arena_try(&arena, job->arena.error, run_copy, &(Run){job, query, receiver});
    arena_release(&arena);
    if (!ran)
        fail_with_error(&job->arena);
}

static void make_empty(Job *job, JobTable *table)
{
    table_destroy(table->table);
    table->table = NULL;
    table->table =
        schema_create_table(&job->arena, job->connection->resources.memory, &table->source);
    table_mark_brief(table->table);
}

static void run_into(Job *job, const Query *query, JobTable *table)
{
    run_again(job, query, table_receiver(job, table->table));
}

static void merge_kept_rows(Job *job, const Query *merge, JobTable *kept, JobTable *spare)
{
    spare->source = kept->source;
    make_empty(job, spare);
    run_into(job, merge, spare);
    table_destroy(kept->table);
    kept->table = spare->table;
    spare->table = NULL;
}

static bool read_slab(Job *job, FileCursor *cursor, JobTable *slab, size_t bytes)
{
    double start = clock_seconds();
    make_empty(job, slab);
    bool more = file_cursor_append(cursor, &job->arena, slab->table, bytes);
    job->timing.load_seconds += clock_seconds() - start;
    return more;
}

/* Merging when the kept rows have doubled takes linear time in all. */
static void run_stream(Job *job, const Stream *stream, JobTable *slab, JobTable *kept,
                       const Receiver *receiver)
{
    const Resources *resources = &job->connection->resources;
    FileCursor *cursor =
        file_cursor_open(files_of(stream->table), &job->arena, resources, stream->columns.items,
                         (int)stream->columns.count, stream->bounds);
    JobTable *spare = job_add_own_table(job);
    size_t bytes = stream->enough_rows < INT64_MAX ? FIRST_SLAB_BYTES : SIZE_MAX;
    int64_t merged_rows = 0;
    for (bool more = true; more; bytes *= 2) {
        bytes = MIN(bytes, slab_bytes(resources));
        more = read_slab(job, cursor, slab, bytes);
        if (stream->gives_result)
            run_again(job, stream->step, *receiver);
        else
            run_into(job, stream->step, kept);
        int64_t rows = table_rows(kept->table), slab_rows = table_rows(slab->table);
        table_destroy(slab->table);
        slab->table = NULL;
        more = more && rows < stream->enough_rows;
        if (more && stream->merge && rows > 2 * merged_rows && rows > slab_rows / 2) {
            merge_kept_rows(job, stream->merge, kept, spare);
            merged_rows = table_rows(kept->table);
        }
    }
}

static bool reads_files(const Job *job)
{
    FOR_EACH (table, job->tables)
        if (table->files)
            return true;
    return false;
}

Query *stream_large_files(Job *job, Query *query, const Receiver *receiver)
{
    if (!reads_files(job))
        return query;
    Query *outline = query_copy(&job->arena, query, query->plan, query->outputs);
    QueryOptions options = job_options(job);
    options.describe_table = describe_schema;
    query_prepare(outline, &options);
    TableScans scans = find_table_scans(outline);
    KEEP_IF(scan, scans, files_of(scan.scan->table));
    bound_loads(outline, scans);
    for (size_t index = 0; index < scans.count; index++)
        measure(job, &scans.items[index]);

    for (bool streamed = false;; streamed = true) {
        JobTable *slab = job_add_own_table(job), *kept = job_add_own_table(job);
        Stream stream;
        if (!split_off_stream(outline, &scans, &slab->source, &kept->source, receiver, &stream))
            return streamed ? query_copy(&job->arena, outline, outline->plan, outline->outputs)
                            : query;
        make_empty(job, kept);
        if (stream.table)
            run_stream(job, &stream, slab, kept, receiver);
        else
            run_into(job, stream.step, kept);
        if (stream.gives_result)
            return NULL;
    }
}
