/* What the kernels of sort_keys.cu, sort_radix.cu and sort_merge.cu take. */
#pragma once

#include "templates/cuda/arguments.h"
#include "templates/order.h"

enum {
    /* A block has a thread for each digit. */
    RADIX_BITS = 8,
    RADIX_DIGITS = 1 << RADIX_BITS,
    RADIX_THREAD_ITEMS = 11,
    RADIX_TILE_ITEMS = GPU_BLOCK_THREADS * RADIX_THREAD_ITEMS,

    SELECT_BITS = 11,
    SELECT_DIGITS = 1 << SELECT_BITS,

    MERGE_THREAD_ITEMS = 8,
    MERGE_TILE_ITEMS = GPU_BLOCK_THREADS * MERGE_THREAD_ITEMS,
};

typedef struct {
    const void *values;
    MachineType type;
    bool descending;
} SortColumn;

/* Null `items` stand for the bare row numbers, counting from 0. */
typedef struct {
    Item *items;
    int32_t count;
    int row_bits;
} Items;

typedef struct {
    SortColumn column;
    int32_t rows;
    KeyMeasure *measures; /* gets one for each block */
} KeyMeasuring;

/* Gives each item one word of its row's key. `target` may be the items themselves. */
typedef struct {
    Items source;
    Item *target;
    const KeyField *fields;
    int field_count, word, word_bits;
} KeyEncoding;

/* Counts the items from `first` to `last` by the digit that is left of their
 * distance from `first` after `shift`. */
typedef struct {
    Items source;
    Item first, last;
    int shift;
    uint32_t *counts; /* SELECT_DIGITS zeros */
} Narrowing;

/* Copies the items up to `last`, in any order. */
typedef struct {
    Items source;
    Item last;
    Item *target;
    uint64_t *taken; /* zero */
} Selecting;

typedef struct {
    Items source;
    int32_t *rows;
} RowListing;

/* Both kernels of a pass must have the same grid. */
typedef struct {
    Items source;
    Item *target;
    int shift;
    /* By digit, then by block: first how many items there are, then where they go. */
    int64_t *counts;
} RadixPass;

/* Sorts each tile, or merges each pair of sorted runs of `width`. Only the first
 * `wanted` items of a run are kept. */
typedef struct {
    Items source;
    /* Items whose words tie are compared by these, and then by their row numbers. */
    const SortColumn *columns;
    int column_count;
    int32_t wanted;
    int64_t width;
    /* One of these is null. The last pass gives rows. */
    Item *target;
    int32_t *rows;
} MergePass;
