/* Runs a compiled program on the connection's GPUs. All of the code, the runtime's own
 * kernels included, comes from the program, so nothing here needs NVRTC. */

#include "runtime/api/run.h"
#include "support/clock.h"

#include <stdio.h>

/* A variant's code, which stays loaded until the devices are closed. */
typedef struct {
    GpuTenant tenant;
    GpuModule *modules[]; /* for each device */
} LoadedVariant;

static void unload(GpuTenant *tenant, const Gpus *gpus)
{
    for (int number = 0; number < gpus_count(gpus); number++)
        device_unload(gpus_device(gpus, number), ((LoadedVariant *)tenant)->modules[number]);
}

static GpuFunction **find_functions(Arena *arena, Gpu *gpu, const Run *run)
{
    int devices = gpus_count(gpu->gpus), kernels = run->program->kernel_count;
    LoadedVariant *loaded = gpu_tenant(
        gpu, arena, run->variant, sizeof *loaded + (size_t)devices * sizeof(GpuModule *), unload);
    GpuFunction **functions = NEW_ARRAY(arena, GpuFunction *, (size_t)devices * (size_t)kernels);
    for (int number = 0; kernels > 0 && number < devices; number++) {
        Device *device = gpus_device(gpu->gpus, number);
        GpuModule **module = &loaded->modules[number];
        if (!*module)
            *module = device_load_code(device, &run->variant->gpu, run->compiled->gpu_architecture);
        for (int kernel = 0; kernel < kernels; kernel++) {
            char name[32];
            snprintf(name, sizeof name, "kernel_%d", kernel + 1);
            functions[number * kernels + kernel] = device_function(device, *module, name);
        }
        if (!device_succeeded(device, "loading a query", arena->error))
            fail_with_error(arena);
    }
    return functions;
}

static Execution *execute_on_gpus(Arena *arena, Run *run)
{
    const tqp_program *compiled = run->compiled;
    double started = clock_seconds();
    Gpu *gpu = connection_gpu(run->connection, arena->error);
    if (!gpu)
        fail_with_error(arena);
    GpuFunction **functions = find_functions(arena, gpu, run);
    run->timing.compile_seconds = clock_seconds() - started;
    run->timing.code = arena_format(
        arena, "%s_%d",
        device_runs_cubin(gpus_device(gpu->gpus, 0), compiled->gpu_architecture) ? "sm" : "compute",
        compiled->gpu_architecture);

    cuda_use_library(gpu->cuda, (GpuLibrary){compiled->gpu_library, compiled->gpu_library_count,
                                             compiled->gpu_architecture});
    Execution *execution =
        gpus_execute(gpu->gpus, run->program, run->tables, functions, &run->resources, NULL,
                     &run->timing.transfer_seconds, arena->error);
    cuda_use_library(gpu->cuda, (GpuLibrary){0});
    return execution;
}

static tqp_status run_on_gpus(tqp_connection *connection, const tqp_program *program,
                              Parameters parameters, tqp_result **result, tqp_error *error)
{
    return run_compiled((Executor){.takes_turns = true, .execute = execute_on_gpus}, connection,
                        program, parameters, result, error);
}

const ProgramRunner tqp_cuda_runner = {run_on_gpus};
