#include "runtime/column_tasks.h"
#include "runtime/cpu/execution.h"
#include "runtime/cpu/sort.h"
#include "runtime/ranges.h"
#include "support/arena.h"
#include "support/clock.h"

#include <string.h>

Sink *execution_sink(CpuExecution *execution, int state)
{
    const ProgramState *described = &execution->program->states[state];
    LiveState *live = &execution->states[state];
    if (live->sink)
        return live->sink;
    Sink *(*create)(const ProgramState *, const Resources *, Holdings *) =
        described->kind == STATE_BUFFER     ? buffer_create
        : described->strategy == MAP_DIRECT ? direct_map_create
        : described->strategy == MAP_RUNS   ? run_map_create
                                            : hashed_map_create;
    live->sink = create(described, &execution->resources, &live->sink_holdings);
    return live->sink;
}

static void release_sink(LiveState *live)
{
    if (live->sink)
        live->sink->destroy(live->sink);
    live->sink = NULL;
    holdings_release(&live->sink_holdings);
}

static void release_state(LiveState *live)
{
    release_sink(live);
    holdings_release(&live->relation.holdings);
    live->relation = (Relation){.holdings = live->relation.holdings};
    live->index = NULL;
}

static bool seal_sink(CpuExecution *execution, int state)
{
    Sink *sink = execution_sink(execution, state);
    bool sealed = sink && sink->seal(sink, &execution->states[state].relation);
    release_sink(&execution->states[state]);
    return sealed;
}

static bool seal_marks(Relation *marks, const ProgramState *state, const Relation *source)
{
    if (!relation_allocate(marks, state, source->rows))
        return false;
    memset(marks->fields[0].data, 0, (size_t)source->rows);
    return true;
}

static bool seal_index(CpuExecution *execution, LiveState *live, const ProgramState *state)
{
    const Relation *source = &execution->states[state->source].relation;
    live->relation.rows = source->rows;
    live->index = index_build(state, &execution->program->states[state->source], source,
                              &execution->resources, &live->relation.holdings);
    return live->index;
}

/* Fills `error` only if the sort itself fails. */
static bool seal_order(CpuExecution *execution, Relation *order, const ProgramState *state,
                       Error *error)
{
    const Relation *source = &execution->states[state->source].relation;
    int64_t wanted = state->rows < 0 ? source->rows : MIN(state->rows, source->rows);
    if (wanted == 0)
        return relation_allocate(order, state, 0);
    SortKey *keys = hold_new(&order->holdings, (size_t)state->key_count, sizeof *keys);
    if (!keys || !relation_describe(order, state, wanted))
        return false;
    for (int key = 0; key < state->key_count; key++)
        keys[key] = (SortKey){source->fields[state->keys[key].field], state->keys[key].descending};
    order->fields[0].data =
        hold(&order->holdings, sort_rows(keys, state->key_count, (int32_t)source->rows,
                                         (int32_t)wanted, &execution->resources, error));
    return order->fields[0].data;
}

/* A failure that leaves `error` alone is for want of memory, or a cancellation. */
static bool try_to_seal(CpuExecution *execution, int number, Error *error)
{
    const ProgramState *state = &execution->program->states[number];
    LiveState *live = &execution->states[number];
    if ((state->kind == STATE_INDEX || state->kind == STATE_ORDER) &&
        !check_row_numbers_fit(execution->states[state->source].relation.rows,
                               state_activity(state), error))
        return false;
    switch (state->kind) {
    case STATE_TABLE:
    case STATE_DICTIONARY:
        return relation_of_table(&live->relation, state, execution->tables[state->table], error);
    case STATE_CONSTANTS: return relation_of_constants(&live->relation, state);
    case STATE_INDEX: return seal_index(execution, live, state);
    case STATE_ORDER: return seal_order(execution, &live->relation, state, error);
    case STATE_MARKS:
        return seal_marks(&live->relation, state, &execution->states[state->source].relation);
    default: return seal_sink(execution, number);
    }
}

static bool seal_state(CpuExecution *execution, int number, Error *error)
{
    error->kind = ERROR_NONE;
    if (try_to_seal(execution, number, error))
        return true;
    if (error->kind == ERROR_NONE && check_not_cancelled(&execution->resources, error))
        memory_error(execution->resources.memory, error,
                     state_activity(&execution->program->states[number]));
    return false;
}

static bool take_step(CpuExecution *execution, Step step, KernelProvider *provider,
                      StepProfile *profile, Error *error)
{
    const ProgramKernel *kernel = NULL;
    KernelFunction function = NULL;
    *profile = (StepProfile){0};
    if (step.kind == STEP_RUN) {
        kernel = &execution->program->kernels[step.subject];
        profile->rows = rows_to_scan(execution, kernel);
        if (profile->rows == 0)
            return true;
        function = provider->provide(provider, step.subject, profile->rows, error);
        if (!function)
            return false;
    }

    double start = clock_seconds();
    bool succeeded = true;
    if (step.kind == STEP_RUN) {
        succeeded = run_kernel(execution, kernel, function, &profile->rows, error);
    } else if (step.kind == STEP_SEAL) {
        succeeded = seal_state(execution, step.subject, error);
        profile->rows = execution->states[step.subject].relation.rows;
    } else {
        release_state(&execution->states[step.subject]);
    }
    profile->seconds = clock_seconds() - start;
    return succeeded;
}

static void destroy_execution(Execution *outcome)
{
    CpuExecution *execution = (CpuExecution *)outcome;
    for (int state = 0; state < execution->state_count; state++)
        release_state(&execution->states[state]);
    for (int worker = 0; worker < execution->worker_count; worker++)
        holdings_release(&execution->workers[worker].texts);
    Holdings holdings = execution->holdings;
    holdings_release(&holdings);
}

static CpuExecution *execution_create(const Program *program, const Table *const *tables,
                                      const Resources *resources)
{
    Holdings holdings = {.pool = resources->memory};
    CpuExecution *execution = hold_new(&holdings, 1, sizeof *execution);
    LiveState *states = hold_new(&holdings, (size_t)program->state_count, sizeof *states);
    Worker *workers = hold_new(&holdings, (size_t)worker_count(resources), sizeof *workers);
    if (!execution || !states || !workers) {
        holdings_release(&holdings);
        return NULL;
    }
    *execution = (CpuExecution){.outcome = {.destroy = destroy_execution},
                                .program = program,
                                .tables = tables,
                                .resources = *resources,
                                .holdings = holdings,
                                .states = states,
                                .state_count = program->state_count,
                                .workers = workers,
                                .worker_count = worker_count(resources)};
    Holdings none = {.pool = resources->memory};
    for (int state = 0; state < program->state_count; state++)
        states[state] = (LiveState){.sink_holdings = none, .relation = {.holdings = none}};
    for (int number = 0; number < execution->worker_count; number++) {
        worker_initialise(&workers[number], number, &execution->resources);
        workers[number].last_needed_morsel = &execution->last_needed_morsel;
    }
    return execution;
}

static bool take_steps(CpuExecution *execution, KernelProvider *provider, StepProfile *profile,
                       Error *error)
{
    const Program *program = execution->program;
    for (int step = 0; step < program->step_count; step++)
        if (!check_not_cancelled(&execution->resources, error) ||
            !take_step(execution, program->steps[step], provider,
                       profile ? &profile[step] : &(StepProfile){0}, error))
            return false;
    execution->outcome.result =
        relation_as_result(&execution->states[program->result].relation, program);
    return execution->outcome.result ||
           memory_error(execution->resources.memory, error, ACTIVITY_COLLECTING);
}

Execution *execute_program(const Program *program, const Table *const *tables,
                           KernelProvider *provider, const Resources *resources,
                           StepProfile *profile, Error *error)
{
    CpuExecution *execution = execution_create(program, tables, resources);
    if (!execution) {
        memory_error(resources->memory, error, "starting a query");
        return NULL;
    }
    if (take_steps(execution, provider, profile, error))
        return &execution->outcome;
    destroy_execution(&execution->outcome);
    return NULL;
}
