/* A connection's GPUs, and the code that is loaded on them. */
#pragma once

#include "runtime/cuda/executor.h"
#include "support/arena.h"

typedef struct {
    bool wanted;
    uint64_t ordinals; /* a bit for each device; none means all that there are */
    uint64_t memory_limit;
    bool zero_copy;
} GpuSettings;

/* Takes "cpu", "cuda", "cuda:N", "cuda:N,M..." or "cuda:all". Returns false for anything else. */
bool gpu_parse_device(const char *name, GpuSettings *settings);

/* Something that has code loaded on the devices, and so must go before they do. */
typedef struct GpuTenant {
    const void *key;
    void (*destroy)(struct GpuTenant *, const Gpus *);
    struct GpuTenant *next;
} GpuTenant;

typedef struct Gpu {
    Cuda *cuda;
    Gpus *gpus;
    GpuSettings settings;
    GpuTenant *tenants;
    GpuCounters before_query;
    unsigned forks; /* that had happened when it was opened */
} Gpu;

/* Opens GPU 0 if none is wanted. Needs no NVRTC. Returns null, with the cause and
 * the remedy in `error`, if the devices cannot be had. */
Gpu *gpu_open(const GpuSettings *settings, Error *error);
/* Accepts null. */
void gpu_close(Gpu *gpu);

/* The tenant with a key: `size` bytes that start with a GpuTenant, and are otherwise zero
 * when new. `destroy` unloads its code, but does not free it. Runs inside `arena_try`. */
void *gpu_tenant(Gpu *gpu, Arena *arena, const void *key, size_t size,
                 void (*destroy)(GpuTenant *, const Gpus *));
