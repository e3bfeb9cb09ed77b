/* Sorts a run of items that fits the cache, on one thread. */
#pragma once

#include "runtime/sort_keys.h"

enum { CACHED_RUN_ROWS = 1 << 15 };

/* Items that agree on all words before `word`, and whose rows go to the order from `begin` on. */
typedef struct {
    Item *items, *spare;
    int32_t begin, count;
    int word;
} Run;

/* What one pass over some items finds. */
typedef struct {
    Item any_set, all_set;
    bool ascending;
} ItemSurvey;

ItemSurvey survey_items(const Item *items, int32_t count);

/* The items hold the run's word. Afterwards their rows are in order, as far as the first
 * `wanted` of the whole sort go. A run of any size may be given once it has no words left. */
void sort_cached_run(const KeyLayout *layout, Run run, int32_t wanted);
