/* What the kernels of scan.cu take. */
#pragma once

#include "templates/cuda/arguments.h"

enum { SCAN_THREAD_VALUES = 4, SCAN_TILE_VALUES = GPU_BLOCK_THREADS * SCAN_THREAD_VALUES };

typedef struct {
    int64_t *values;
    int64_t count;
    int64_t *totals; /* of each block's segment; a single block needs none */
} PrefixSums;
