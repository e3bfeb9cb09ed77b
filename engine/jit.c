/* Optimised code takes some ten times longer to compile than cheap code, and runs
 * some ten times faster. A kernel gets it when it has many rows to work through:
 * in this run, or in all of its runs so far. */

#include "engine/jit.h"

#include "engine/kernel_cache.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_WORTH_OPTIMISING = 100000,
    /* LLVM's time grows faster than a kernel does, and it cannot be interrupted. */
    OPTIMISED_SIZE_LIMIT = 2000,
};

typedef struct {
    KernelFunction functions[2]; /* by tier */
    double rows_run;
} Entry;

struct Jit {
    char target_name[32];
    Target *target;
    Loader *loader;
    KernelCache entries;
    uint64_t functions_loaded;
};

typedef struct JitKernel {
    const Pipeline *pipeline;
    CpuKernel *prepared;
    Entry *entry;

    /* While it is being compiled. */
    CpuTier tier;
    char symbol[48];
    Code code;
    Error *error;
} JitKernel;

Jit *jit_create(void)
{
    return calloc(1, sizeof(Jit));
}

static void forget_everything(Jit *jit)
{
    kernel_cache_clear(&jit->entries, NULL, NULL);
    loader_destroy(jit->loader);
    target_destroy(jit->target);
    *jit = (Jit){0};
}

void jit_destroy(Jit *jit)
{
    if (jit)
        forget_everything(jit);
    free(jit);
}

static bool start(Jit *jit, const char *target_name, int workers, Error *error)
{
    if (kernel_cache_is_full(&jit->entries) || strcmp(jit->target_name, target_name) != 0) {
        forget_everything(jit);
        snprintf(jit->target_name, sizeof jit->target_name, "%s", target_name);
    }
    if (!jit->target)
        jit->target = target_create(target_name, error);
    if (!jit->target)
        return false;
    if (!target_runs_here(jit->target))
        return error_set(error, ERROR_USAGE, NO_SPAN, "this machine cannot run code for %s",
                         target_name);
    if (!jit->loader)
        jit->loader = loader_create(error);
    return jit->loader && target_reserve_workers(jit->target, workers, error);
}

/* A probe may multiply the rows that are scanned, as the states that it fills show. */
static double rows_of_work(const Pipeline *pipeline, double scanned)
{
    bool multiplies = false;
    FOR_EACH (value, pipeline->body) {
        multiplies |= may_multiply_rows(value);
        if (may_multiply_rows(value) && value->state->keys.count == 0 && value->mode != PROBE_RUN)
            scanned *= MAX(value->state->estimate, 1);
        if (multiplies && opcode_info[value->opcode].effect == EFFECT_WRITES)
            scanned = MAX(scanned, value_state(value)->estimate);
    }
    return scanned;
}

static CpuTier choose_tier(const JitProgram *program, const JitKernel *kernel, double work)
{
    if (program->choice == TIER_CHEAP || kernel->pipeline->body.count > OPTIMISED_SIZE_LIMIT)
        return CPU_TIER_CHEAP;
    bool optimised = program->choice == TIER_OPTIMISED ||
                     kernel->entry->functions[CPU_TIER_OPTIMISED] ||
                     kernel->entry->rows_run + work >= ROWS_WORTH_OPTIMISING;
    return optimised ? CPU_TIER_OPTIMISED : CPU_TIER_CHEAP;
}

static void name_function(Jit *jit, JitKernel *kernel)
{
    snprintf(kernel->symbol, sizeof kernel->symbol, "tqp_kernel_%" PRIu64, jit->functions_loaded++);
}

static bool compile(Jit *jit, JitKernel *kernel, int worker, Error *error)
{
    return cpu_kernel_compile(kernel->prepared, kernel->symbol, jit->target, worker, kernel->tier,
                              OUTPUT_OBJECT, &kernel->code, error);
}

static bool load(JitProgram *program, JitKernel *kernel, Error *error)
{
    KernelFunction function =
        loader_load(program->jit->loader, kernel->code, kernel->symbol, error);
    kernel->entry->functions[kernel->tier] = function;
    free(kernel->code.bytes);
    program->timing->kernels_compiled++;
    return function != NULL;
}

static KernelFunction provide(KernelProvider *provider, int number, int64_t rows, Error *error)
{
    JitProgram *program = (JitProgram *)provider;
    JitKernel *kernel = &program->kernels[number];
    double work = rows_of_work(kernel->pipeline, (double)rows);
    kernel->tier = choose_tier(program, kernel, work);
    kernel->entry->rows_run += work;
    if (!kernel->entry->functions[kernel->tier]) {
        double started = clock_seconds();
        name_function(program->jit, kernel);
        if (!compile(program->jit, kernel, 0, error) || !load(program, kernel, error))
            return NULL;
        program->timing->compile_seconds += clock_seconds() - started;
    }
    return kernel->entry->functions[kernel->tier];
}

typedef struct {
    Jit *jit;
    const Resources *resources;
    LIST(JitKernel *) kernels;
} Backlog;

static bool compile_task(void *context, int worker, int64_t task)
{
    const Backlog *backlog = context;
    JitKernel *kernel = backlog->kernels.items[task];
    return !is_cancelled(backlog->resources) &&
           compile(backlog->jit, kernel, worker, kernel->error);
}

/* After a cancellation the executor, which looks first, gives the error. */
static void compile_backlog(Arena *arena, JitProgram *program, Backlog *backlog,
                            ThreadPool *threads)
{
    parallel_for(threads, (int64_t)backlog->kernels.count, compile_task, backlog);
    const Error *failure = NULL;
    FOR_EACH (kernel, backlog->kernels)
        if (kernel->code.bytes ? !load(program, kernel, kernel->error)
                               : kernel->error->kind != ERROR_NONE)
            failure = kernel->error;
    if (failure) {
        *arena->error = *failure;
        fail_with_error(arena);
    }
}

static double estimated_rows(const State *source)
{
    if (source->kind == STATE_MAP)
        return source->strategy == MAP_DIRECT ? (double)source->rows : 0;
    return source->rows < 0 ? source->estimate : MIN(source->estimate, (double)source->rows);
}

static bool is_in_backlog(const Backlog *backlog, const JitKernel *kernel)
{
    FOR_EACH (other, backlog->kernels)
        if (other->entry == kernel->entry && other->tier == kernel->tier)
            return true;
    return false;
}

JitProgram *jit_prepare(Arena *arena, Jit *jit, const Description *description,
                        const QueryOptions *options, const Resources *resources, tqp_timing *timing)
{
    double started = clock_seconds();
    if (!start(jit, options->target ? options->target : cpu_target_names[TARGET_NATIVE],
               thread_pool_size(resources->threads), arena->error))
        fail_with_error(arena);
    size_t count = (size_t)description->program->kernel_count;
    JitProgram *program = NEW(arena, JitProgram);
    *program =
        (JitProgram){{provide}, jit, options->tier, NEW_ARRAY(arena, JitKernel, count), timing};

    Backlog backlog = {.jit = jit, .resources = resources};
    for (size_t index = 0; index < count; index++) {
        const Kernel *described = &description->kernels[index];
        JitKernel *kernel = &program->kernels[index];
        kernel->pipeline = described->pipeline;
        kernel->prepared = cpu_kernel_prepare(arena, described);
        kernel->entry = kernel_cache_find(arena, &jit->entries,
                                          kernel_fingerprint(arena, described), sizeof(Entry));
        kernel->tier =
            choose_tier(program, kernel,
                        rows_of_work(kernel->pipeline, estimated_rows(kernel->pipeline->source)));
        /* Once a kernel has run, its real rows speak rather than the estimate. */
        if (kernel->entry->functions[kernel->tier] || kernel->entry->rows_run > 0 ||
            is_in_backlog(&backlog, kernel)) {
            timing->kernels_cached++;
            continue;
        }
        name_function(jit, kernel);
        kernel->error = NEW(arena, Error);
        PUSH(arena, backlog.kernels, kernel);
    }
    compile_backlog(arena, program, &backlog, resources->threads);
    timing->compile_seconds += clock_seconds() - started;
    return program;
}

const char *jit_describe_code(const JitProgram *program, int kernel)
{
    if (program->kernels[kernel].tier == CPU_TIER_CHEAP)
        return "cheap";
    FOR_EACH (stage, program->kernels[kernel].pipeline->stages)
        if (stage.vector)
            return "optimised, vector";
    return "optimised";
}
