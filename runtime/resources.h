/* What every piece of the runtime works with. */
#pragma once

#include "runtime/cpu/level.h"
#include "runtime/memory.h"
#include "runtime/progress.h"
#include "runtime/threads.h"
#include "support/arena.h"
#include "support/type.h"

typedef struct {
    MemoryPool *memory;
    ThreadPool *threads;
    /* Long work polls it every few milliseconds, and ends with ERROR_CANCELLED. */
    Cancellation cancellation;
    /* For tests: makes morsels, pages and hash tables as small as they can be,
     * so that a few thousand rows reach every path that grows, flushes or merges. */
    bool smallest_capacities;
    /* The highest that code may use: the processor's, unless the target is lower. */
    CpuLevel cpu_level;
    Progress *progress; /* may be null */
    /* Whether a GPU is to give its result as tensors, if it can. */
    bool wants_tensors;
} Resources;

static inline bool is_cancelled(const Resources *resources)
{
    return cancellation_is_due(resources->cancellation);
}

/* Returns false, with `error` filled, if the work has been cancelled. */
static inline bool check_not_cancelled(const Resources *resources, Error *error)
{
    return !is_cancelled(resources) || cancelled_error(error);
}

/* A compiler may have this much beside the pool, so that a statement which frees memory, such as
 * DROP TABLE, can run however little is left. */
enum { COMPILER_ALLOWANCE = 16 * 1000 * 1000 };

/* As in ArenaControl. The pool is charged for what exceeds the allowance. */
bool charge_compiler(void *pool, size_t before, size_t after, Error *error);
/* An empty arena that obeys the memory limit and the cancellation. */
Arena arena_under(const Resources *resources);

/* `usual`, or `smallest` if the resources ask for the smallest capacities. */
static inline int64_t capacity_for(const Resources *resources, int64_t usual, int64_t smallest)
{
    return resources->smallest_capacities ? smallest : usual;
}

/* Values side by side, in a block of the pool. */
typedef struct {
    MachineType type;
    void *data;
} Array;

/* A column of a query's result, or of rows on their way into a table. */
typedef struct {
    const char *name;
    Type type;
    const void *values;      /* of type_machine(type); under a NULL, anything */
    const uint8_t *validity; /* 1 or 0 for each row; null if all are valid */
    /* Each is a whole block of the pool that will not change, and so can be shared. */
    bool values_are_block, validity_is_block;
} BatchColumn;

typedef struct {
    const BatchColumn *columns;
    int column_count;
    int64_t rows;
    struct GpuTensors *tensors; /* if set, the values are these, and the columns have none */
} Batch;
