#include "runtime/cpu/execution.h"
#include "runtime/cpu/sort/sort.h"
#include "runtime/cpu/summaries.h"
#include "runtime/cpu/text_rounds.h"
#include "runtime/ranges.h"
#include "runtime/steps.h"
#include "support/arena.h"
#include "support/clock.h"

Sink *execution_sink(CpuExecution *execution, int state)
{
    const ProgramState *described = &execution->program->states[state];
    LiveState *live = &execution->states[state];
    if (live->sink)
        return live->sink;
    Sink *(*create)(const ProgramState *, const Resources *, Holdings *) =
        state_takes_rows(described)         ? buffer_create
        : described->strategy == MAP_DIRECT ? direct_map_create
        : described->strategy == MAP_RUNS   ? run_map_create
                                            : hashed_map_create;
    const ProgramState *order = only_reading_order(execution->program, state);
    live->sink =
        order ? best_buffer_create(described, order, &execution->resources, &live->sink_holdings)
              : create(described, &execution->resources, &live->sink_holdings);
    if (live->sink)
        live->sink->activity = state_activity(execution->program, described);
    return live->sink;
}

static void release_sink(LiveState *live)
{
    if (live->sink)
        live->sink->destroy(live->sink);
    live->sink = NULL;
    holdings_release(&live->sink_holdings);
}

static void release_rows(LiveState *live)
{
    holdings_release(&live->relation.holdings);
    live->relation = (Relation){.holdings = live->relation.holdings};
    live->index = NULL;
}

static void release_state(LiveState *live)
{
    release_sink(live);
    release_rows(live);
}

/* A round still has the rows of the last. */
static bool seal_sink(CpuExecution *execution, int state)
{
    release_rows(&execution->states[state]);
    Sink *sink = execution_sink(execution, state);
    bool sealed = sink && sink->seal(sink, &execution->states[state].relation);
    release_sink(&execution->states[state]);
    return sealed;
}

static bool seal_marks(Relation *marks, const ProgramState *state, const Relation *source,
                       const Resources *resources)
{
    return relation_allocate(marks, state, source->rows) &&
           clear_bytes(resources, marks->fields[0].data, (size_t)source->rows);
}

static bool seal_index(CpuExecution *execution, LiveState *live, const ProgramState *state)
{
    const Relation *source = &execution->states[state->source].relation;
    live->relation.rows += source->rows;
    live->index = state->cumulative
                      ? index_extend(live->index, state, source, &execution->resources,
                                     &live->relation.holdings)
                      : index_build(state, &execution->program->states[state->source], source,
                                    &execution->resources, &live->relation.holdings);
    return live->index;
}

/* Fills `error` only if the sort itself fails. */
static bool seal_order(CpuExecution *execution, Relation *order, const ProgramState *state,
                       Error *error)
{
    const Relation *source = &execution->states[state->source].relation;
    int64_t wanted = order_rows(state, source->rows);
    if (wanted == 0)
        return relation_allocate(order, state, 0);
    SortKey *keys = hold_new(&order->holdings, (size_t)state->key_count, sizeof *keys);
    if (!keys || !relation_describe(order, state, wanted))
        return false;
    for (int key = 0; key < state->key_count; key++)
        keys[key] = (SortKey){source->fields[state->keys[key].field], state->keys[key].descending};
    order->fields[0].data =
        hold(&order->holdings,
             sort_rows_in_focus(keys, state->key_count, (int32_t)source->rows, (int32_t)wanted,
                                state->focus, &execution->resources, error));
    return order->fields[0].data;
}

/* A failure that leaves `error` alone is for want of memory, or a cancellation. */
static bool try_to_seal(CpuExecution *execution, int number, Error *error)
{
    const ProgramState *state = &execution->program->states[number];
    LiveState *live = &execution->states[number];
    const Relation *source = &execution->states[MAX(state->source, 0)].relation;
    if (state_numbers_rows(state) &&
        !check_row_numbers_fit(live->relation.rows + source->rows,
                               state_activity(execution->program, state), error))
        return false;
    switch (state->kind) {
    case STATE_TABLE:
    case STATE_DICTIONARY:
        return relation_of_table(&live->relation, state, execution->tables[state->table], error);
    case STATE_CONSTANTS: return relation_of_constants(&live->relation, state);
    case STATE_INDEX: return seal_index(execution, live, state);
    case STATE_ORDER: return seal_order(execution, &live->relation, state, error);
    case STATE_MARKS: return seal_marks(&live->relation, state, source, &execution->resources);
    case STATE_TOTALS:
        return build_totals(&live->relation, state, source, &execution->resources,
                            &execution->workers[0]);
    case STATE_TREE: return build_tree(&live->relation, state, source, &execution->resources);
    case STATE_CUTOFF: return relation_of_cutoff(&live->relation, state);
    case STATE_ROUND:
        return seal_sink(execution, number) && collect_text_of_rounds(execution, number);
    default: return seal_sink(execution, number);
    }
}

static bool seal_step(void *context, int number, int64_t *rows, Error *error)
{
    CpuExecution *execution = context;
    error->kind = ERROR_NONE;
    if (try_to_seal(execution, number, error)) {
        *rows = execution->states[number].relation.rows;
        return true;
    }
    if (error->kind == ERROR_NONE && check_not_cancelled(&execution->resources, error))
        memory_error(execution->resources.memory, error,
                     state_activity(execution->program, &execution->program->states[number]));
    return false;
}

static const Index *sealed_index(void *context, int number)
{
    return ((const CpuExecution *)context)->states[number].index;
}

static bool run_step(void *context, int number, int64_t *rows, Error *error)
{
    CpuExecution *execution = context;
    const ProgramKernel bounded = kernel_with_bounds(&execution->program->kernels[number],
                                                     sealed_index, execution, execution->bounds),
                        *kernel = &bounded;
    *rows = rows_to_scan(execution, kernel);
    if (*rows == 0)
        return true;
    double started = clock_seconds();
    KernelFunction function =
        execution->provider->provide(execution->provider, number, *rows, error);
    execution->seconds_compiling += clock_seconds() - started;
    return function && run_kernel(execution, kernel, function, rows, error);
}

static void release_step(void *context, int number)
{
    release_state(&((CpuExecution *)context)->states[number]);
}

static bool is_full(void *context, int buffer)
{
    return has_all_rows(context, buffer);
}

static void end_loop(void *context)
{
    end_rounds(context);
}

static double seconds_compiling(void *context)
{
    return ((const CpuExecution *)context)->seconds_compiling;
}

static void destroy_execution(Execution *outcome)
{
    CpuExecution *execution = (CpuExecution *)outcome;
    while (execution->loop)
        end_rounds(execution);
    for (int state = 0; state < execution->state_count; state++)
        release_state(&execution->states[state]);
    for (int worker = 0; worker < execution->worker_count; worker++) {
        holdings_release(&execution->workers[worker].texts);
        host_cache_release(&execution->workers[worker].host_cache);
    }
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
    int most_bounds = 0;
    for (int kernel = 0; kernel < program->kernel_count; kernel++)
        most_bounds = MAX(most_bounds, program->kernels[kernel].bound_count);
    ScanBound *bounds = hold_new(&holdings, (size_t)most_bounds, sizeof *bounds);
    if (!execution || !states || !workers || !bounds) {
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
                                .bounds = bounds,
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

static bool take_steps(CpuExecution *execution, StepProfile *profile, Error *error)
{
    static const StepActions actions = {run_step, seal_step, release_step,      is_full,
                                        end_loop, NULL,      seconds_compiling, sealed_index};
    const Program *program = execution->program;
    if (!run_steps(program, &actions, execution, &execution->resources, profile, error))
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
    execution->provider = provider;
    if (take_steps(execution, profile, error))
        return &execution->outcome;
    destroy_execution(&execution->outcome);
    return NULL;
}
