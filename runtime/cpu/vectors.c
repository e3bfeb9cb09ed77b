/* The vector routines for any processor, and the choice between versions. */

#define ROUTINE static

#include "runtime/cpu/vector_loops.h"

SPECIALISED void test_keys(const Index *index, const int64_t *keys, int32_t count, RowMask *mask,
                           bool has_bitmap)
{
    const uint64_t *bits = index->bits;
    int64_t base = index->base;
    uint64_t span = index->span;
    for (int32_t first = 0; first < count; first += STEP_ROWS) {
        unsigned marks = 0;
#pragma GCC unroll 16
        for (int lane = STEP_ROWS - 1; lane >= 0; lane--) {
            uint64_t offset = index_offset(base, keys[first + lane]);
            marks =
                2 * marks + (has_bitmap ? index_has_bit(bits, MIN(offset, span)) : offset < span);
        }
        mask->steps[first / STEP_ROWS] = (uint16_t)marks;
    }
}

static void test_span(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    test_keys(index, keys, count, mask, false);
}

static void test_bitmap(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    test_keys(index, keys, count, mask, true);
}

static void test_filter(const Index *index, const uint64_t *hashes, int32_t count, RowMask *mask)
{
    const uint64_t *filter = index->filter;
    int shift = index->filter_shift;
    for (int32_t first = 0; first < count; first += STEP_ROWS) {
        unsigned marks = 0;
#pragma GCC unroll 16
        for (int lane = STEP_ROWS - 1; lane >= 0; lane--)
            marks = 2 * marks + index_filter_passes(filter, shift, hashes[first + lane]);
        mask->steps[first / STEP_ROWS] = (uint16_t)marks;
    }
}

static int32_t select_marked(const RowMask *mask, int32_t count, int32_t *selection)
{
    int32_t selected = 0;
    for (int32_t first = 0; first < count; first += 64) {
        uint64_t marks = window_first(mask->words[first / 64], count - first);
        for (; marks != 0; marks &= marks - 1)
            selection[selected++] = first + bits_trailing_zeros(marks);
    }
    return selected;
}

static int32_t find_runs(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts)
{
    return find_runs_by_row(keys, count, runs, firsts);
}

const VectorRoutines portable_routines = {test_span,     test_bitmap, test_filter,
                                          select_marked, find_runs,   PLAIN_ROUTINES};

const VectorRoutines *vector_routines(const Resources *resources)
{
    static const VectorRoutines *const versions[CPU_LEVEL_COUNT] = {
        [CPU_BASELINE] = &portable_routines,
#ifdef __x86_64__
        [CPU_X86_64_V3] = &avx2_routines,
        [CPU_X86_64_V4] = &avx512_routines,
#endif
    };
    return versions[resources->cpu_level];
}
