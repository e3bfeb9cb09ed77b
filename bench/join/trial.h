/* One hash function on one set of keys, on either device. */
#pragma once

#include "bench/join/table.h"
#include "runtime/cuda/device.h"
#include "runtime/memory.h"

enum { RATE_COUNT = 3, TIMED_RUNS = 3 };

static const int match_percents[RATE_COUNT] = {0, 50, 100};

/* Nanoseconds for each key, in the best run. */
typedef struct {
    double build, probe[RATE_COUNT];
} Times;

typedef struct {
    double mean_search;     /* buckets tried for a key that is there */
    int longest_search;     /* beyond LONGEST_SEARCH, the build gave up and nothing else is known */
    double false_positives; /* the share of absent keys that pass the filter */
} Quality;

static inline void keep_best_time(double *best, double seconds, int64_t keys)
{
    double time = seconds * 1e9 / (double)keys;
    *best = *best == 0 || time < *best ? time : *best;
}

/* These supply the trial's arrays. They fail if the probes find the wrong number of matches. */
bool try_on_cpu(Trial trial, MemoryPool *memory, Quality *quality, Times *times, Error *error);
bool try_on_gpu(Trial trial, Device *device, GpuModule *kernels, Times *times, Error *error);

GpuModule *load_kernels(const Cuda *cuda, Device *device, Error *error);
