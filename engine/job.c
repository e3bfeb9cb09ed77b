#include "engine/job.h"

#include "engine/job_tables.h"

void job_query(Job *job, Query *query, ResultConsumer consume, void *context)
{
    tqp_connection *connection = job->connection;
    bool wants_gpu = connection->gpu_settings.wanted;
    Gpu *gpu = wants_gpu ? connection_gpu(connection, job->arena.error) : NULL;
    if (wants_gpu && !gpu)
        fail_with_error(&job->arena);
    QueryOptions options = job_options(job);
    query_run(query, &options, connection->engine->jit, gpu, &connection->resources, &job->timing,
              job->script && job->script->time_steps, consume, context);
}

CatalogEntry *job_find_table(const Job *job, const char *name)
{
    return catalog_find(&job->connection->catalog, SHELF_TABLES, name);
}

void job_publish(Job *job, CatalogEntry entry)
{
    entry.table = job->new_table;
    entry.files = job->new_files;
    catalog_put(&job->connection->catalog, &job->arena, &entry);
    job->new_table = NULL;
    job->new_files = NULL;
}

static void release(Job *job)
{
    bool read_files = false;
    FOR_EACH (table, job->tables) {
        if (table->path)
            file_table_destroy(table->files);
        read_files = read_files || table->path;
    }
    table_destroy(job->new_table);
    file_table_destroy(job->new_files);
    tqp_result_release(job->result);
    arena_release(&job->arena);
    if (read_files)
        memory_trim(job->connection->resources.memory);
}

typedef struct {
    Job job;
    void (*work)(Job *, void *);
    void *context;
} Attempt;

static void attempt_work(Arena *arena, void *context)
{
    Attempt *attempt = context;
    const Engine *engine = connection_engine(attempt->job.connection, arena);
    Environment *environment = &attempt->job.environment;
    environment->session = connection_session(attempt->job.connection, arena);
    environment->integer_division = engine->integer_division;
    environment->nulls_first_ascending = engine->nulls_first_ascending;
    environment->nulls_first_descending = engine->nulls_first_descending;
    attempt->work(&attempt->job, attempt->context);
}

bool job_run(tqp_connection *connection, const tqp_script *script, void (*work)(Job *, void *),
             void *context, Error *error)
{
    Attempt attempt = {{job_environment(), connection, script, .timing.steps = ""}, work, context};
    bool succeeded = arena_try(&attempt.job.arena, error, attempt_work, &attempt);
    release(&attempt.job);
    return succeeded;
}
