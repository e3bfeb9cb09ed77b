/* Runs a kernel: workers take morsels of its source in order, until there are
 * none left or one of them stops.
 *
 * A worker looks for a reason to stop before it takes a morsel, and never
 * between taking and running it. So every morsel before one that fails is run,
 * and the error that is reported is that of the earliest morsel to have one.
 * A ranked kernel's morsels are ordered by their bounds, and not by their rows. */

#include "runtime/cpu/index/screen.h"
#include "runtime/cpu/map/text_collector.h"
#include "runtime/cpu/run.h"
#include "runtime/cpu/text_rounds.h"
#include "runtime/cpu/vectors.h"
#include "runtime/ranges.h"
#include "support/arena.h"
#include "support/integers.h"

enum {
    /* Enough for workers to end together although morsels differ in cost. */
    MORSELS_PER_WORKER = 8,
    /* A morsel repays its overhead, and a second thread its waking, from this many rows. */
    LEAST_MORSEL_WORK = 4 * BLOCK_ROWS,
    LEAST_PARALLEL_WORK = 8 * BLOCK_ROWS,
};

bool has_all_rows(const CpuExecution *execution, int buffer)
{
    const Sink *sink = execution->states[buffer].sink;
    return sink ? buffer_is_full(sink) : execution->program->states[buffer].rows == 0;
}

int64_t rows_to_scan(const CpuExecution *execution, const ProgramKernel *kernel)
{
    const Program *program = execution->program;
    int limited = limited_buffer(program, kernel);
    if (limited >= 0 && has_all_rows(execution, limited))
        return 0;
    for (int number = 0; number < kernel->binding_count; number++) {
        const Binding *binding = &kernel->bindings[number];
        if (binding->guards_writes && execution->states[binding->state].relation.rows == 0)
            return 0;
    }
    const Table *table = scanned_table(program, execution->tables, kernel);
    int64_t rows =
        table ? rows_wanted(kernel, table) : execution->states[kernel->source].relation.rows;
    return kernel->model ? rows_to_descend(execution, kernel, rows) : rows;
}

static void *bind_for(const Run *run, Worker *worker, const Binding *binding)
{
    const LiveState *state = &run->execution->states[binding->state];
    if (binding->kind == BINDING_ARRAY)
        return state->relation.fields[binding->field].data;
    void *bound = binding_is_written(binding) ? state->sink->open(state->sink, worker)
                                              : prober_create(state->index, binding->mode, worker);
    if (!bound)
        worker_out_of_memory(worker,
                             state_activity(run->execution->program,
                                            &run->execution->program->states[binding->state]));
    return bound;
}

/* A ranked kernel reads the worker's own copy of its cutoff, and appends through its contest. */
static void *bind_to_contest(const Run *run, Contest *contest, const Binding *binding, void *bound)
{
    if (binding->kind != BINDING_APPENDER)
        return binding->state == run->kernel->cutoff - 1 ? &contest->cutoff : bound;
    contest->buffer = bound;
    return contest;
}

static bool prepare_arguments(const Run *run, Worker *worker, Contest *contest)
{
    const ProgramKernel *kernel = run->kernel;
    void **bindings = hold_new(&worker->scratch, (size_t)kernel->binding_count, sizeof *bindings);
    void *frame = hold_new(&worker->scratch, kernel->frame_bytes, 1);
    /* Whether a row past a limit gets to fail must not depend on the size of morsels. */
    Screen *screen = screen_create(worker, run->limited && kernel->check_count > 0);
    if (!bindings || !frame || !screen)
        return worker_out_of_memory(worker, "starting a scan");
    for (int number = 0; number < kernel->binding_count; number++) {
        const Binding *binding = &kernel->bindings[number];
        void *bound = bind_for(run, worker, binding);
        bindings[number] = contest ? bind_to_contest(run, contest, binding, bound) : bound;
    }
    worker->arguments = (KernelArguments){
        bindings, frame, screen, vector_routines(worker->resources), &worker->heap, {NULL, 0}};
    worker->makes_arrays = kernel->makes_arrays;
    begin_collecting_text(worker);
    return worker->stop == STOP_NONE;
}

bool prepare_to_run(const Run *run, Worker *worker)
{
    worker->morsel = run->execution->morsels_begun;
    if (!worker->arguments.bindings && !prepare_arguments(run, worker, NULL))
        run->execution->last_needed_morsel = worker->morsel;
    return worker->stop == STOP_NONE;
}

static bool call_kernel(const Run *run, Worker *worker, Contest *contest)
{
    if (!worker_may_continue(worker) ||
        (run->table &&
         !chunk_is_wanted(run->kernel, run->table, worker->morsel_begin / CHUNK_ROWS)) ||
        (!worker->arguments.bindings && !prepare_arguments(run, worker, contest)))
        return false;
    TextMark mark = worker_mark_text(worker);
    int32_t status = run->function(&worker->arguments, worker->morsel_begin, worker->morsel_end);
    if (status > 0) {
        worker->check = status - 1;
        worker_stop(worker, STOP_CHECK);
    }
    /* The detail of a failed check may lie in the heap, and is read when the kernel has ended. */
    if (run->kernel->drops_text && worker->stop != STOP_CHECK)
        worker_drop_morsel_text(worker, mark);
    else if (run->kernel->makes_text && worker->stop == STOP_NONE)
        collect_text(run->execution, run->kernel, worker);
    return true;
}

int64_t run_morsel(const Run *run, Worker *worker, Contest *contest, int64_t morsel, int64_t begin,
                   int64_t end)
{
    worker->morsel = run->execution->morsels_begun + morsel;
    worker->morsel_begin = begin;
    worker->morsel_end = end;
    bool was_called = call_kernel(run, worker, contest);
    if (!run->kernel->model)
        progress_advance(worker->resources->progress, end - begin);
    if (worker->stop != STOP_NONE)
        lower_atomically(&run->execution->last_needed_morsel, worker->morsel);
    return was_called ? end - begin : 0;
}

bool run_goes_on(const Run *run)
{
    return run->execution->last_needed_morsel == INT64_MAX &&
           !(run->limited && buffer_is_full(run->limited));
}

static bool take_morsels(void *context, int worker, int64_t task)
{
    (void)task;
    Run *run = context;
    int64_t scanned = 0;
    for (int64_t morsel; run_goes_on(run) && (morsel = run->next_morsel++) < run->morsel_count;) {
        int64_t begin = morsel * run->morsel_rows;
        scanned += run_morsel(run, &run->execution->workers[worker], NULL, morsel, begin,
                              begin + MIN(run->morsel_rows, run->rows - begin));
    }
    run->rows_scanned += scanned;
    return true;
}

/* Roughly how many rows the kernel's probes make of each that it scans. */
static int64_t multiplication(const Run *run)
{
    int64_t factor = 1;
    for (int number = 0; number < run->kernel->binding_count; number++) {
        const Binding *binding = &run->kernel->bindings[number];
        const Index *index = run->execution->states[binding->state].index;
        if (binding->kind == BINDING_PROBER)
            factor = MIN(factor * probe_fan_out(index, binding->mode), LEAST_PARALLEL_WORK);
    }
    return factor;
}

static int64_t workers_allowed(const Run *run, int64_t written_rows)
{
    int64_t workers = worker_count(&run->execution->resources);
    for (int number = 0; number < run->kernel->binding_count; number++) {
        const Binding *binding = &run->kernel->bindings[number];
        const Sink *sink = run->execution->states[binding->state].sink;
        if (!binding_is_written(binding) || !sink->most_workers)
            continue;
        int64_t most = sink->most_workers(sink, written_rows);
        workers = MIN(workers, most);
    }
    return workers;
}

/* Returns how many workers to use. A morsel's size is a power of two, so none crosses a chunk. */
static int64_t plan_morsels(Run *run, int64_t wanted_rows)
{
    const Resources *resources = &run->execution->resources;
    int64_t factor = multiplication(run);
    int64_t workers = workers_allowed(run, MIN(wanted_rows, INT64_MAX / factor) * factor);
    if (!run->kernel->makes_arrays &&
        wanted_rows <= capacity_for(resources, LEAST_PARALLEL_WORK / factor, 0))
        workers = 1;
    int64_t share = workers == 1 ? CHUNK_ROWS : wanted_rows / workers / MORSELS_PER_WORKER;
    int64_t size = MIN(MAX(share, MAX(LEAST_MORSEL_WORK / factor, BLOCK_ROWS)), CHUNK_ROWS);
    run->morsel_rows = run->kernel->makes_arrays
                           ? ARRAY_MORSEL_ROWS
                           : capacity_for(resources, INT64_C(1) << ceiling_log2(size), BLOCK_ROWS);
    run->morsel_count = divide_rounding_up(run->rows, run->morsel_rows);
    return MIN(workers, run->morsel_count);
}

static bool report_stop(const Run *run, const Worker *worker, Error *error)
{
    if (worker->stop == STOP_CANCELLED)
        return cancelled_error(error);
    if (worker->stop == STOP_MEMORY)
        return memory_error(worker->resources->memory, error, worker->activity);
    if (worker->stop == STOP_NOT_NEEDED ||
        (run->limited && buffer_is_full_before(run->limited, worker->morsel)))
        return true;
    if (worker->stop == STOP_CHECK)
        return check_error(&run->kernel->checks[worker->check], worker->arguments.detail, error);
    return text_too_long_error(error);
}

static bool finish_run(Run *run, Error *error)
{
    CpuExecution *execution = run->execution;
    bool succeeded = true;
    for (int number = 0; number < execution->worker_count; number++) {
        Worker *worker = &execution->workers[number];
        bool earliest =
            worker->stop != STOP_NONE && worker->morsel == execution->last_needed_morsel;
        /* A state that failed to grow is unusable, whichever morsel it was for. */
        if (earliest || (succeeded && worker->stop == STOP_MEMORY))
            succeeded &= report_stop(run, worker, error);
        holdings_release(&worker->scratch);
        worker->arguments.bindings = NULL;
        worker->stop = STOP_NONE;
    }
    execution->morsels_begun += run->next_morsel;
    return succeeded;
}

bool run_kernel(CpuExecution *execution, const ProgramKernel *kernel, KernelFunction function,
                int64_t *rows, Error *error)
{
    Run run = {.execution = execution,
               .kernel = kernel,
               .function = function,
               .table = scanned_table(execution->program, execution->tables, kernel),
               .rows = execution->states[kernel->source].relation.rows};
    for (int number = 0; number < kernel->binding_count; number++) {
        const Binding *binding = &kernel->bindings[number];
        if (!binding_is_written(binding))
            continue;
        Sink *sink = execution_sink(execution, binding->state);
        if (!sink)
            return memory_error(
                execution->resources.memory, error,
                state_activity(execution->program, &execution->program->states[binding->state]));
        if (sink->expect)
            sink->expect(sink, kernel->drops_rows || kernel->multiplies_rows ? 0 : run.rows);
    }
    int limited = limited_buffer(execution->program, kernel);
    run.limited = limited < 0 ? NULL : execution->states[limited].sink;
    execution->last_needed_morsel = INT64_MAX;
    progress_expect(execution->resources.progress, run.rows);
    int64_t workers = plan_morsels(&run, *rows);
    if (kernel->model)
        run_descent(&run);
    else if (!kernel->cutoff)
        parallel_for(execution->resources.threads, workers, take_morsels, &run);
    else if (!run_ranked(&run, workers))
        return memory_error(execution->resources.memory, error, "sorting");
    *rows = run.rows_scanned;
    for (int number = 0; number < kernel->binding_count; number++)
        if (binding_is_written(&kernel->bindings[number]))
            keep_text_of(execution, kernel->bindings[number].state);
    return finish_run(&run, error);
}
