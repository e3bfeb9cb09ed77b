/* Sorts a run of items that fits the cache, on one thread. */
#pragma once

#include "runtime/cpu/sort/words.h"

enum { CACHED_RUN_ROWS = 1 << 15 };

/* Items that agree on all words before `word`, and whose rows go to the order from `begin` on.
 * Those that agree on `word` too are in the order of their rows. */
typedef struct {
    Item *items, *spare;
    int32_t begin, count;
    int64_t word;
    int32_t focus_begin, focus_end; /* the places that must be right; or zeros, for all */
} Run;

/* The items hold the run's word. Afterwards their rows are in order, as far as the first
 * `wanted` of the whole sort go. */
void sort_cached_run(const Encoder *encoder, Run run, int32_t wanted);
