/* Runs a compiled program with the best of its code that this processor can. */

#include "runtime/api/report.h"
#include "runtime/api/run.h"
#include "runtime/cpu/executor.h"

static CpuLevel choose_level(Arena *arena, const Run *run)
{
    const char *target = run->connection->target;
    if (cpu_target_baseline(cpu_target_named(target)) != TARGET_BASELINE)
        fail(arena, ERROR_USAGE, NO_SPAN, "the target is %s, but this processor is %s", target,
             processor_level_name(processor_level()));
    CpuLevel highest = run->resources.cpu_level;
    for (int level = (int)highest; level >= 0; level--)
        if (run->variant->kernels[level] || run->program->kernel_count == 0)
            return (CpuLevel)level;
    error_set(arena->error, ERROR_UNSUPPORTED, NO_SPAN,
              "query \"%s\" has no code that runs on an %s processor", run->compiled->name,
              processor_level_name(highest));
    error_hint(arena->error, "recompile it with --target %s", processor_level_name(CPU_BASELINE));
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
    CpuLevel level = choose_level(arena, run);
    run->timing.code = processor_level_name(level);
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
