/* How tqp_run reaches each kind of program, and what the compiled kinds share. */
#pragma once

#include "runtime/api/connection.h"
#include "runtime/api/parameter.h"
#include "runtime/execution.h"

struct ProgramRunner {
    /* All of tqp_run, once the version is known to be right. */
    tqp_status (*run)(tqp_connection *connection, const tqp_program *program, Parameters parameters,
                      tqp_result **result, tqp_error *error);
};

extern TQP_API const ProgramRunner tqp_cpu_runner, tqp_cuda_runner;

/* One run of a compiled program, with the variant that suits its tables. */
typedef struct {
    tqp_connection *connection;
    const tqp_program *compiled;
    const CompiledVariant *variant;
    const Program *program;     /* the variant's, with the parameters bound */
    const Table *const *tables; /* in the form that it assumes */
    Resources resources;
    tqp_timing timing;
} Run;

typedef struct {
    /* Whether it needs the catalog's turn, being unable to overlap others of its kind. */
    bool takes_turns;
    /* Fails in `arena`, or returns null with the arena's error filled. It sets
     * `timing.code` to the name of the machine whose code it ran. */
    Execution *(*execute)(Arena *arena, Run *run);
} Executor;

tqp_status run_compiled(Executor executor, tqp_connection *connection, const tqp_program *program,
                        Parameters parameters, tqp_result **result, tqp_error *error);
