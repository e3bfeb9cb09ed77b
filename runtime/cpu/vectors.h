/* The loops over a block that gain from vector instructions, in one version for
 * each instruction set. The runtime itself is built for any processor of its
 * architecture, and picks a version as it runs.
 *
 * A loop takes 16 rows at a step, so it may read and write up to
 * BLOCK_SLACK_ROWS past `count`. */
#pragma once

#include "runtime/cpu/kernel.h"
#include "runtime/index_choice.h"
#include "runtime/resources.h"

enum { STEP_ROWS = 16 };

/* A bit for each row of a block. Those past the block's last row mean nothing. */
typedef union {
    uint16_t steps[BLOCK_ROWS / STEP_ROWS];
    uint64_t words[BLOCK_ROWS / 64];
} RowMask;

typedef struct {
    /* Each of these marks the keys that may be in the index. */
    void (*test_span)(const Index *index, const int64_t *keys, int32_t count, RowMask *mask);
    void (*test_bitmap)(const Index *index, const int64_t *keys, int32_t count, RowMask *mask);
    void (*test_filter)(const Index *index, const uint64_t *hashes, int32_t count, RowMask *mask);
    /* Lists the marked rows, and returns how many there are. */
    int32_t (*select)(const RowMask *mask, int32_t count, int32_t *selection);
    /* Numbers the runs of equal keys from 0, lists their first rows, and returns how many. */
    int32_t (*find_runs)(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts);

    /* The groups of keys that are in an index on one integer. A null selection is every row. */
    void (*find_groups)(const Index *index, const int64_t *keys, const int32_t *selection,
                        int32_t count, int32_t *groups);
    /* Returns `before` plus the bits that are set. `ranks` may be null. */
    int32_t (*count_bits)(const uint64_t *words, int64_t count, int32_t before, int32_t *ranks);
    void (*count_up)(int32_t *numbers, int32_t first, int32_t count);
    /* Each key is a plain array. */
    void (*hash_keys)(const KeyColumn *keys, int key_count, int32_t count, uint64_t *hashes);
    void (*narrow_hashes)(const uint64_t *hashes, int32_t count, uint32_t *narrowed);
    /* Loads integers of up to 64 bits. */
    void (*widen)(Array array, int64_t first, int32_t count, int64_t *keys);
    KeySurvey (*survey)(const int64_t *keys, int32_t count);
} VectorRoutines;

extern const VectorRoutines portable_routines;
#ifdef __x86_64__
extern const VectorRoutines avx2_routines, avx512_routines;
#endif

/* The best version that the resources allow. */
const VectorRoutines *vector_routines(const Resources *resources);
