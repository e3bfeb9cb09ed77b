/* Parallel loops that can be cancelled, and that leave small work to the calling thread. */
#pragma once

#include "runtime/resources.h"

int worker_count(const Resources *resources);

/* Runs tasks that handle about `rows` rows between them. Returns false if one
 * of them does, or on being cancelled. */
bool for_each_task(const Resources *resources, int64_t count, int64_t rows, Task task,
                   void *context);

/* Cuts [0, count) into ranges of `size`, of which the last may be shorter. */
typedef void (*RangeTask)(void *context, int64_t begin, int64_t end);
bool for_each_range(const Resources *resources, int64_t count, int64_t size, RangeTask task,
                    void *context);
/* A size for ranges of rows that each take a nanosecond or a few. */
int64_t range_rows(const Resources *resources);
