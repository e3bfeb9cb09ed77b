/* Runs a compiled program with the best of its code that this processor can. */

#include "runtime/api/report.h"
#include "runtime/api/run.h"
#include "runtime/cpu/executor.h"

#include <string.h>

#ifdef __x86_64__
static const char *const level_names[] = {
    [CPU_BASELINE] = "x86-64", [CPU_X86_64_V3] = "x86-64-v3", [CPU_X86_64_V4] = "x86-64-v4"};

/* These tests fail too for registers that the operating system does not save. */
static CpuLevel processor_level(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("f16c") || !__builtin_cpu_supports("lzcnt") ||
        !__builtin_cpu_supports("movbe"))
        return CPU_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return CPU_X86_64_V3;
    return CPU_X86_64_V4;
}
#else
static const char *const level_names[] = {[CPU_BASELINE] = "aarch64"};

static CpuLevel processor_level(void)
{
    return CPU_BASELINE;
}
#endif

static int highest_allowed(Arena *arena, const char *target)
{
    int supported = (int)processor_level();
    if (!target)
        return supported;
    for (int level = 0; level < (int)COUNT_OF(level_names); level++)
        if (strcmp(target, level_names[level]) == 0)
            return MIN(level, supported);
    fail(arena, ERROR_USAGE, NO_SPAN, "the target is %s, but this processor is %s", target,
         level_names[supported]);
}

static int choose_level(Arena *arena, const Run *run)
{
    int highest = highest_allowed(arena, run->connection->target);
    for (int level = highest; level >= 0; level--)
        if (run->variant->kernels[level] || run->program->kernel_count == 0)
            return level;
    error_set(arena->error, ERROR_UNSUPPORTED, NO_SPAN,
              "query \"%s\" has no code that runs on an %s processor", run->compiled->name,
              level_names[highest]);
    error_hint(arena->error, "recompile it with --target %s", level_names[0]);
    fail_with_error(arena);
}

typedef struct {
    KernelProvider provider;
    const KernelFunction *functions;
} Linked;

static KernelFunction provide(KernelProvider *provider, int kernel, int64_t rows, Error *error)
{
    (void)rows;
    (void)error;
    return ((const Linked *)provider)->functions[kernel];
}

static Execution *execute_on_cpu(Arena *arena, Run *run)
{
    int level = choose_level(arena, run);
    run->timing.code = level_names[level];
    Linked linked = {{provide}, run->variant->kernels[level]};
    return execute_program(run->program, run->tables, &linked.provider, &run->resources, NULL,
                           arena->error);
}

static tqp_status run_on_cpu(tqp_connection *connection, const tqp_program *program,
                             Parameters parameters, tqp_result **result, tqp_error *error)
{
    if (!connection->gpu_settings.wanted)
        return run_compiled((Executor){.execute = execute_on_cpu}, connection, program, parameters,
                            result, error);
    Error failure;
    error_set(&failure, ERROR_USAGE, NO_SPAN,
              "query \"%s\" was compiled for the CPU, but the connection's device is a GPU",
              program->name);
    error_hint(&failure, "set the device to cpu, or recompile with a target such as sm_90");
    return report_error(&failure, error);
}

const ProgramRunner tqp_cpu_runner = {run_on_cpu};
