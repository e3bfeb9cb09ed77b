/* Runs programs on a connection's GPUs: generates each kernel, compiles it unless
 * it is loaded or on disk, and hands the program to the executor. */
#pragma once

#include "engine/query.h"
#include "runtime/execution.h"

typedef struct {
    bool wanted;
    uint64_t ordinals; /* a bit for each device; none means all that there are */
    uint64_t memory_limit;
    bool zero_copy, use_cache;
} GpuSettings;

/* Takes "cpu", "cuda", "cuda:N", "cuda:N,M..." or "cuda:all". Returns false for anything else. */
bool gpu_parse_device(const char *name, GpuSettings *settings);

/* Returns null, with the cause and the remedy in `error`, if the devices cannot be had. */
Gpu *gpu_open(const GpuSettings *settings, Error *error);
/* Accepts null. */
void gpu_close(Gpu *gpu);

/* Returns null, with the arena's error filled, if the program fails. It adds to the report. */
Execution *gpu_execute(Arena *arena, Gpu *gpu, const Description *description,
                       const Table *const *tables, const Resources *resources, StepProfile *profile,
                       QueryReport *report);
/* A line that counts its launches and transfers. */
const char *gpu_describe_last_query(Arena *arena, const Gpu *gpu);
