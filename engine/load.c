/* Proving the types of a text file takes a pass over it, before the pass that
 * reads it. A load reads every row and changes nothing if it fails, so it can
 * start on the types of the first rows, while the reader checks them against the
 * rest. If they turn out wrong, it is bound and run again on proved types. Any
 * error that a user sees comes from that second run. */

#include "engine/load.h"

#include "engine/statement.h"

typedef struct {
    Job *job;
    const AstStatement *statement;
    int64_t rows;
} Load;

static void run(Arena *arena, void *context)
{
    Load *load = context;
    load->rows = statement_execute(load->job,
                                   bind_statement(arena, load->statement, &load->job->environment));
}

int64_t bind_and_execute(Job *job, const AstStatement *statement)
{
    Arena *arena = &job->arena;
    Load load = {job, statement, 0};
    job->may_guess_types = ast_loads_files(statement, &job->environment);
    if (job->may_guess_types) {
        if (arena_try(arena, arena->error, run, &load))
            return load.rows;
        if (arena->error->kind != ERROR_FILE && arena->error->kind != ERROR_QUERY)
            fail_with_error(arena);
        job->may_guess_types = false;
        table_destroy(job->new_table);
        job->new_table = NULL;
    }
    run(arena, &load);
    return load.rows;
}
