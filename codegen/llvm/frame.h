/* Where a kernel keeps what passes between its stages.
 *
 * The rows of a block are numbered afresh after each stage that drops or
 * multiplies them; each such numbering is a level. A value stays in the array
 * that its stage wrote, and never moves. Instead each level has, for every
 * earlier level that is still needed, an array of the positions there that its
 * own rows came from. Level 0 is the block of the source itself. */
#pragma once

#include "codegen/llvm/backend.h"

#define NO_ARRAY SIZE_MAX

typedef struct {
    size_t stage;
    int level;
    size_t array; /* its offset in the frame, or NO_ARRAY if no later stage reads it */
    size_t *keys; /* for a probe or an upsert: the offset of each key's array */
} Home;

typedef struct {
    int level;
    bool compacts; /* it has a filter, and there is a stage after it */
} StagePlan;

struct CpuKernel {
    Kernel kernel;
    Home *homes; /* by id */
    StagePlan *stages;
    /* positions[level][earlier] is an offset in the frame, or NO_ARRAY. The one
     * for the level just before is the selection, and is always there. */
    size_t **positions;
    void **scratch; /* room for the emitter, which runs where the arena cannot be used */
};

/* How many pointers the emitter keeps for each instruction. */
enum { SCRATCH_PER_VALUE = 3 };
