/* The vector routines for any processor, and the choice between versions. */

#define ROUTINE static

#include "runtime/cpu/vector_loops.h"

STEP_ROUTINE void find_step_offsets(MachineType type, const char *keys, int64_t base, uint32_t span,
                                    uint32_t *offsets)
{
    for (int lane = 0; lane < STEP_ROWS; lane++) {
        uint64_t offset = index_offset(base, narrow_integer_at(type, keys, lane));
        offsets[lane] = (uint32_t)MIN(offset, span);
    }
}

SPECIALISED void test_offsets(const Index *index, const uint32_t *offsets, int32_t count,
                              RowMask *mask, bool has_bitmap)
{
    const uint64_t *bits = index->bits;
    uint64_t span = index->span;
    for (int32_t first = 0; first < count; first += STEP_ROWS) {
        unsigned marks = 0;
#pragma GCC unroll 16
        for (int lane = STEP_ROWS - 1; lane >= 0; lane--) {
            uint32_t offset = offsets[first + lane];
            marks = 2 * marks + (has_bitmap ? index_has_bit(bits, offset) : offset < span);
        }
        mask->steps[first / STEP_ROWS] = (uint16_t)marks;
    }
}

static void test_span(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    test_offsets(index, offsets, count, mask, false);
}

static bool test_bitmap(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    prefetch_bitmap_words(index, offsets, count);
    test_offsets(index, offsets, count, mask, true);
    return false;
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

STEP_ROUTINE void list_word(uint64_t word, int32_t first, int32_t *selection)
{
    for (; word != 0; word &= word - 1)
        *selection++ = first + bits_trailing_zeros(word);
}

static int32_t find_runs(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts)
{
    return find_runs_by_row(keys, count, runs, firsts);
}

const VectorRoutines portable_routines = {.test_span = test_span,
                                          .test_bitmap = test_bitmap,
                                          .test_filter = test_filter,
                                          .find_runs = find_runs,
                                          PLAIN_ROUTINES};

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
