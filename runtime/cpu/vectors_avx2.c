/* The vector routines for AVX2. */

#include "runtime/cpu/vectors.h"

#ifdef __x86_64__

#define ROUTINE static __attribute__((target("avx2,bmi,bmi2,popcnt")))

#include "runtime/cpu/vector_loops.h"

#include <immintrin.h>
#include <stdalign.h>

enum { LANES = 8 };

ROUTINE inline __m256i load(const void *address)
{
    return _mm256_loadu_si256((const __m256i *)address);
}

ROUTINE inline void store(void *address, __m256i lanes)
{
    _mm256_storeu_si256((__m256i *)address, lanes);
}

/* The offsets of 8 keys. Those outside the span become `span`. */
ROUTINE inline __m256i load_offsets(const int64_t *keys, __m256i base, __m256i span)
{
    __m256 first = _mm256_castsi256_ps(_mm256_sub_epi64(load(keys), base));
    __m256 second = _mm256_castsi256_ps(_mm256_sub_epi64(load(keys + 4), base));
    __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
    __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
    __m256i narrow = _mm256_cmpeq_epi32(high, _mm256_setzero_si256());
    __m256i offsets = _mm256_blendv_epi8(span, _mm256_min_epu32(low, span), narrow);
    return _mm256_permute4x64_epi64(offsets, _MM_SHUFFLE(3, 1, 2, 0));
}

ROUTINE inline uint8_t signs(__m256i lanes)
{
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

ROUTINE void test_span(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    __m256i base = _mm256_set1_epi64x(index->base), span = _mm256_set1_epi32((int32_t)index->span);
    for (int64_t part = 0; part * LANES < count; part++)
        ((uint8_t *)mask)[part] =
            signs(_mm256_cmpgt_epi32(span, load_offsets(keys + part * LANES, base, span)));
}

/* Looks up each 8 offsets in the 8 words from the first of them on, if they all lie there. */
ROUTINE bool permute_bitmap_words(const Index *index, const uint32_t *offsets, int32_t count,
                                  uint32_t *words)
{
    const uint32_t *bits = (const uint32_t *)index->bits;
    uint32_t last_start = MAX((uint32_t)index->span / 32 + 1, LANES) - LANES;
    for (int64_t row = 0; row < count; row += LANES) {
        uint32_t start = MIN(offsets[row] / 32, last_start);
        __m256i places = _mm256_sub_epi32(_mm256_srli_epi32(load(offsets + row), 5),
                                          _mm256_set1_epi32((int32_t)start));
        if (!_mm256_testz_si256(places, _mm256_set1_epi32(-LANES)))
            return false;
        store(words + row, _mm256_permutevar8x32_epi32(load(bits + start), places));
    }
    return true;
}

ROUTINE void test_bitmap(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    alignas(32) uint32_t offsets[BLOCK_ROWS], words[BLOCK_ROWS];
    __m256i base = _mm256_set1_epi64x(index->base), span = _mm256_set1_epi32((int32_t)index->span);
    for (int64_t row = 0; row < count; row += STEP_ROWS) {
        store(offsets + row, load_offsets(keys + row, base, span));
        store(offsets + row + LANES, load_offsets(keys + row + LANES, base, span));
    }
    if (!permute_bitmap_words(index, offsets, count, words))
        load_bitmap_words(index, offsets, count, words);
    for (int64_t row = 0; row < count; row += LANES) {
        __m256i to_sign = _mm256_andnot_si256(load(offsets + row), _mm256_set1_epi32(31));
        ((uint8_t *)mask)[row / LANES] = signs(_mm256_sllv_epi32(load(words + row), to_sign));
    }
}

/* Marks which of 4 hashes find all their bits in their words. */
ROUTINE inline unsigned test_filter_words(__m256i hashes, __m256i words)
{
    __m256i all = _mm256_set1_epi64x(-1);
#pragma GCC unroll 4
    for (int bit = 0; bit < 4; bit++, hashes = _mm256_srli_epi64(hashes, 6)) {
        __m256i to_sign = _mm256_andnot_si256(hashes, _mm256_set1_epi64x(63));
        all = _mm256_and_si256(all, _mm256_sllv_epi64(words, to_sign));
    }
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(all));
}

ROUTINE void test_filter(const Index *index, const uint64_t *hashes, int32_t count, RowMask *mask)
{
    alignas(32) uint64_t words[BLOCK_ROWS];
    load_filter_words(index, hashes, count, words);
    for (int64_t row = 0; row < count; row += LANES)
        ((uint8_t *)mask)[row / LANES] =
            (uint8_t)(test_filter_words(load(hashes + row), load(words + row)) |
                      test_filter_words(load(hashes + row + 4), load(words + row + 4)) << 4);
}

/* For each 4 marks, the lanes that are marked, a byte each. */
static const uint32_t marked_lanes[16] = {
    0x00000000, 0x00000000, 0x00000001, 0x00000100, 0x00000002, 0x00000200, 0x00000201, 0x00020100,
    0x00000003, 0x00000300, 0x00000301, 0x00030100, 0x00000302, 0x00030200, 0x00030201, 0x03020100,
};

ROUTINE int32_t select_marked(const RowMask *mask, int32_t count, int32_t *selection)
{
    int32_t *next = selection;
    __m128i rows = _mm_setzero_si128();
    for (int32_t first = 0; first < count; first += STEP_ROWS) {
        unsigned marks = marks_of_step(mask, first, count);
#pragma GCC unroll 4
        for (int quarter = 0; quarter < 4; quarter++, marks >>= 4) {
            __m128i lanes = _mm_cvtepu8_epi32(_mm_cvtsi32_si128((int)marked_lanes[marks & 15]));
            _mm_storeu_si128((__m128i *)next, _mm_add_epi32(rows, lanes));
            next += bits_count(marks & 15);
            rows = _mm_add_epi32(rows, _mm_set1_epi32(4));
        }
    }
    return (int32_t)(next - selection);
}

ROUTINE int32_t find_runs(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts)
{
    return find_runs_by_row(keys, count, runs, firsts);
}

const VectorRoutines avx2_routines = {test_span,     test_bitmap, test_filter,
                                      select_marked, find_runs,   PLAIN_ROUTINES};

#endif
