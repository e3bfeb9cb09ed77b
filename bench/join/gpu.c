/* A trial on a GPU. Times run from the launch until the host has seen it finish. */

#include "bench/join/trial.h"
#include "runtime/cuda/compiler/device_compiler.h"
#include "support/clock.h"
#include "support/cuda_source.h"

#include <stdlib.h>

Text join_table_text(void);
Text join_kernels_text(void);

static void paste_kernels(Arena *arena, void *text)
{
    *(const char **)text = cuda_paste_includes(
        arena, arena_format(arena, "%s%s", join_table_text().bytes, join_kernels_text().bytes));
}

GpuModule *load_kernels(const Cuda *cuda, Device *device, Error *error)
{
    Arena arena = {0};
    const char *text = NULL;
    Image image = {0};
    GpuModule *module = NULL;
    if (arena_try(&arena, error, paste_kernels, (void *)&text) &&
        toolchain_compile(cuda_toolchain(cuda), text, device_info(device)->architecture,
                          IMAGE_CUBIN, &image, error))
        module = device_load(device, image.bytes);
    free(image.bytes);
    arena_release(&arena);
    return device_succeeded(device, "loading kernels", error) ? module : NULL;
}

/* Returns the seconds that it took. */
static double run(Device *device, GpuFunction *function, int64_t threads, const TrialLaunch *launch)
{
    int64_t blocks = device_grid(device, function, threads);
    device_wait(device);
    double start = clock_seconds();
    device_launch(device, function, blocks, launch);
    device_wait(device);
    return clock_seconds() - start;
}

static void run_trial(Device *device, GpuModule *kernels, TrialLaunch *launch, Times *times)
{
    Trial *trial = &launch->trial;
    int64_t rows = trial->index.rows, probes = trial->probe_count;
    run(device, device_function(device, kernels, "make_keys"), rows, launch);
    for (int number = 0; number < TIMED_RUNS; number++) {
        device_fill(device, trial->words, 0, trial_table_bytes(trial));
        double seconds = run(device, device_function(device, kernels, "build"), rows, launch);
        keep_best_time(&times->build, seconds, rows);
    }
    for (int number = 0; number < RATE_COUNT * TIMED_RUNS; number++) {
        trial->match_percent = match_percents[number / TIMED_RUNS];
        run(device, device_function(device, kernels, "make_probes"), probes, launch);
        double seconds = run(device, device_function(device, kernels, "probe"), probes, launch);
        keep_best_time(&times->probe[number / TIMED_RUNS], seconds, probes);
    }
}

bool try_on_gpu(Trial trial, Device *device, GpuModule *kernels, Times *times, Error *error)
{
    int32_t balance;
    trial.words = device_allocate(device, trial_table_bytes(&trial));
    trial.keys = device_allocate(device, (size_t)trial.index.rows * sizeof *trial.keys);
    trial.probes = device_allocate(device, (size_t)trial.probe_count * sizeof *trial.probes);
    TrialLaunch launch = {trial, device_allocate_zeroed(device, sizeof balance)};
    run_trial(device, kernels, &launch, times);
    device_download(device, &balance, launch.balance, sizeof balance);
    device_free(device, launch.balance);
    device_free(device, trial.probes);
    device_free(device, trial.keys);
    device_free(device, trial.words);
    return device_succeeded(device, "joining", error) &&
           (balance == 0 ||
            error_set(error, ERROR_INTERNAL, NO_SPAN, "the GPU found the wrong matches"));
}
