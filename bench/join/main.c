/* Compares hash functions for the join table, and prints a Markdown table for each size.
 * docs/join-hash.md explains the columns. */

#include "bench/join/trial.h"
#include "runtime/cuda/compiler/device_compiler.h"
#include "runtime/index_choice.h"
#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>

enum { SWEPT_STRIDES = 1000, MOST_SWEPT_ROWS = 1 << 16, POOR_SEARCH = 3 };
enum { LARGEST_POWER = 28, CPU_PROBES = 1 << 19, GPU_PROBES_PER_MULTIPROCESSOR = 1 << 19 };

static const char *const hash_names[HASH_COUNT] = {"identity", "multiply", "murmur", "shipped"};

static const struct {
    const char *name;
    Pattern pattern;
} patterns[] = {
    {"sequential", {KEYS_STRIDED, 1}},
    {"stride 1000", {KEYS_STRIDED, 1000}},
    {"stride 65536", {KEYS_STRIDED, 65536}},
    {"random", {KEYS_RANDOM, 0}},
    {"packed", {KEYS_PACKED, 0}},
};

typedef struct {
    MemoryPool *memory;
    Cuda *cuda;
    Device *device;
    GpuModule *kernels; /* null if there is no GPU */
    int64_t probes;     /* or 0 for as many as suit each device */
} Bench;

static void print_heading(const Bench *bench, int32_t rows)
{
    int devices = bench->kernels ? 2 : 1;
    printf("\n%d keys\n\n| keys | hash | mean search | longest | false positives |", rows);
    for (int device = 0; device < devices; device++) {
        printf(" %s build |", device ? "GPU" : "CPU");
        for (int rate = 0; rate < RATE_COUNT; rate++)
            printf(" probe %d%% |", match_percents[rate]);
    }
    printf("\n|---|---|");
    for (int column = 0; column < 3 + devices * (1 + RATE_COUNT); column++)
        printf("--:|");
    printf("\n");
}

static void print_times(Times times, int decimals)
{
    printf(" %.*f |", decimals, times.build);
    for (int rate = 0; rate < RATE_COUNT; rate++)
        printf(" %.*f |", decimals, times.probe[rate]);
}

static bool print_trial(const Bench *bench, const char *name, Trial trial, Error *error)
{
    Quality quality;
    Times cpu = {0}, gpu = {0};
    trial.probe_count = bench->probes ? bench->probes : CPU_PROBES;
    if (!try_on_cpu(trial, bench->memory, &quality, &cpu, error))
        return false;
    printf("| %s | %s |", name, hash_names[trial.hash]);
    if (quality.longest_search > LONGEST_SEARCH) {
        printf(" gave up | over %d |\n", LONGEST_SEARCH);
        return true;
    }
    printf(" %.2f | %d | %.1f%% |", quality.mean_search, quality.longest_search,
           100 * quality.false_positives);
    print_times(cpu, 1);
    if (bench->kernels) {
        int64_t usual =
            (int64_t)device_info(bench->device)->multiprocessors * GPU_PROBES_PER_MULTIPROCESSOR;
        trial.probe_count = bench->probes ? bench->probes : usual;
        if (!try_on_gpu(trial, bench->device, bench->kernels, &gpu, error))
            return false;
        print_times(gpu, 4);
    }
    printf("\n");
    return true;
}

/* A hash may suit a few chosen strides and fail on others, so this tries them all. */
static bool print_sweep(const Bench *bench, Trial trial, Error *error)
{
    int poor = 0;
    uint64_t worst_stride = 0;
    double worst = 0;
    trial.probe_count = 1;
    for (uint64_t stride = 1; stride <= SWEPT_STRIDES; stride++) {
        Quality quality;
        trial.pattern = (Pattern){KEYS_STRIDED, stride};
        if (!try_on_cpu(trial, bench->memory, &quality, &(Times){0}, error))
            return false;
        poor += quality.mean_search > POOR_SEARCH;
        worst_stride = quality.mean_search > worst ? stride : worst_stride;
        worst = MAX(worst, quality.mean_search);
    }
    printf("| %s | %d | %.2f | %d |\n", hash_names[trial.hash], poor, worst, (int)worst_stride);
    return true;
}

static bool print_size(const Bench *bench, int32_t rows, Error *error)
{
    Trial trial = {.index.rows = rows};
    index_size_hash_table(&trial.index, trial.index.rows);
    print_heading(bench, rows);
    for (size_t number = 0; number < COUNT_OF(patterns); number++) {
        trial.pattern = patterns[number].pattern;
        for (trial.hash = 0; trial.hash < HASH_COUNT; trial.hash++)
            if (!print_trial(bench, patterns[number].name, trial, error))
                return false;
    }
    if (rows > MOST_SWEPT_ROWS)
        return true;
    printf("\n| hash | strides of %d with a mean search over %d | worst mean | at stride |\n"
           "|---|--:|--:|--:|\n",
           SWEPT_STRIDES, POOR_SEARCH);
    for (trial.hash = 0; trial.hash < HASH_COUNT; trial.hash++)
        if (!print_sweep(bench, trial, error))
            return false;
    return true;
}

/* Having no GPU is not a failure. */
static bool open_gpu(Bench *bench, Error *error)
{
    bench->cuda = cuda_open(error);
    if (!bench->cuda || !cuda_add_toolchain(bench->cuda, true, error)) {
        printf("No GPU is measured: %s.\n", error->message);
        return true;
    }
    bench->device = device_open(bench->cuda, 0, 0, error);
    if (!bench->device)
        return false;
    printf("The GPU is %s.\n", device_info(bench->device)->name);
    bench->kernels = load_kernels(bench->cuda, bench->device, error);
    return bench->kernels;
}

static void close_bench(Bench *bench)
{
    if (bench->device) {
        device_unload(bench->device, bench->kernels);
        device_close(bench->device);
    }
    if (bench->cuda)
        cuda_close(bench->cuda);
    memory_pool_destroy(bench->memory);
}

/* Returns -1 unless the text is a number from 0 to `most`. */
static int64_t number_up_to(const char *text, int64_t most)
{
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return end != text && !*end && number >= 0 && number <= most ? number : -1;
}

int main(int count, char **arguments)
{
    bool valid = count > 2 && number_up_to(arguments[1], 1 << LARGEST_POWER) >= 0;
    for (int size = 2; size < count; size++)
        valid &= number_up_to(arguments[size], LARGEST_POWER) >= 0;
    if (!valid) {
        fprintf(stderr,
                "usage: bench_join PROBES POWER...\n"
                "Each table has 2^POWER keys, up to 2^%d. For PROBES, 0 suits each device.\n",
                LARGEST_POWER);
        return 2;
    }
    Error error = {.message = "out of memory"};
    Bench bench = {memory_pool_create(0), .probes = number_up_to(arguments[1], INT32_MAX)};
    bool succeeded = bench.memory && open_gpu(&bench, &error);
    for (int size = 2; succeeded && size < count; size++)
        succeeded = print_size(&bench, 1 << strtol(arguments[size], NULL, 10), &error);
    if (!succeeded)
        fprintf(stderr, "error: %s\n", error.message);
    close_bench(&bench);
    return !succeeded;
}
