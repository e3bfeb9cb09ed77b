/* The vector routines for AVX-512. */

#include "runtime/cpu/vectors.h"

#ifdef __x86_64__

#define ROUTINE static __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi,bmi2,popcnt")))

#include "runtime/cpu/vector_loops.h"

#include <immintrin.h>
#include <stdalign.h>

/* Two registers hold a window of this many 32-bit words of a bitmap. */
enum { WINDOW_WORDS = 32, WINDOW_LEAD = 4 };

ROUTINE inline __m512i lane_numbers(void)
{
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/* The offsets of 16 keys. Those outside the span become `span`. */
ROUTINE inline __m512i load_offsets(const int64_t *keys, __m512i base, __m512i span)
{
    __m512i low = _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys), base), span);
    __m512i high = _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys + 8), base), span);
    return _mm512_permutex2var_epi32(low, _mm512_slli_epi32(lane_numbers(), 1), high);
}

ROUTINE void test_span(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    __m512i base = _mm512_set1_epi64(index->base), span = _mm512_set1_epi64((int64_t)index->span);
    __m512i outside = _mm512_set1_epi32((int32_t)index->span);
    for (int64_t step = 0; step * STEP_ROWS < count; step++)
        mask->steps[step] =
            _mm512_cmpneq_epi32_mask(load_offsets(keys + step * STEP_ROWS, base, span), outside);
}

ROUTINE inline uint16_t test_words(__m512i words, __m512i offsets)
{
    return _mm512_test_epi32_mask(_mm512_rorv_epi32(words, offsets), _mm512_set1_epi32(1));
}

/* Looks up each step's keys in a window of the bitmap around the first of them,
 * which is all of a tiny bitmap. Gives up once many steps have keys too far apart. */
ROUTINE bool test_in_windows(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    const uint32_t *bits = (const uint32_t *)index->bits;
    int64_t first_key = index->base;
    uint64_t last_start = MAX(index->span / 32 + 1, WINDOW_WORDS) - WINDOW_WORDS;
    __m512i base = _mm512_set1_epi64(first_key), span = _mm512_set1_epi64((int64_t)index->span);
    __m512i outside = _mm512_set1_epi32((int32_t)index->span);
    for (int64_t step = 0, gathers = 0; step * STEP_ROWS < count; step++, keys += STEP_ROWS) {
        uint64_t lead = index_offset(first_key, keys[0]) / 32;
        uint64_t start = MIN(MAX(lead, WINDOW_LEAD) - WINDOW_LEAD, last_start);
        __m512i offsets = load_offsets(keys, base, span), numbers = _mm512_srli_epi32(offsets, 5);
        __mmask16 inside = _mm512_cmpneq_epi32_mask(offsets, outside);
        __m512i places = _mm512_sub_epi32(numbers, _mm512_set1_epi32((int32_t)start));
        __m512i words =
            _mm512_maskz_permutex2var_epi32(inside, _mm512_loadu_si512(bits + start), places,
                                            _mm512_loadu_si512(bits + start + 16));
        if (_mm512_mask_cmpge_epu32_mask(inside, places, _mm512_set1_epi32(WINDOW_WORDS))) {
            if (++gathers > 1 + step / 4)
                return false;
            words = _mm512_i32gather_epi32(numbers, bits, 4);
        }
        mask->steps[step] = test_words(words, offsets);
    }
    return true;
}

ROUTINE void test_bitmap(const Index *index, const int64_t *keys, int32_t count, RowMask *mask)
{
    if (test_in_windows(index, keys, count, mask))
        return;
    alignas(64) uint32_t offsets[BLOCK_ROWS], words[BLOCK_ROWS];
    __m512i base = _mm512_set1_epi64(index->base), span = _mm512_set1_epi64((int64_t)index->span);
    for (int64_t row = 0; row < count; row += STEP_ROWS)
        _mm512_store_si512(offsets + row, load_offsets(keys + row, base, span));
    load_bitmap_words(index, offsets, count, words);
    for (int64_t row = 0; row < count; row += STEP_ROWS)
        mask->steps[row / STEP_ROWS] =
            test_words(_mm512_load_si512(words + row), _mm512_load_si512(offsets + row));
}

ROUTINE void test_filter(const Index *index, const uint64_t *hashes, int32_t count, RowMask *mask)
{
    alignas(64) uint64_t words[BLOCK_ROWS];
    load_filter_words(index, hashes, count, words);
    for (int64_t row = 0; row < count; row += 8) {
        __m512i hash = _mm512_loadu_si512(hashes + row), word = _mm512_load_si512(words + row);
        __m512i all = _mm512_rorv_epi64(word, hash);
#pragma GCC unroll 3
        for (int bit = 1; bit < 4; bit++) {
            hash = _mm512_srli_epi64(hash, 6);
            all = _mm512_and_si512(all, _mm512_rorv_epi64(word, hash));
        }
        ((uint8_t *)mask)[row / 8] = _mm512_test_epi64_mask(all, _mm512_set1_epi64(1));
    }
}

/* Compressing straight to memory is many times slower on some processors. */
ROUTINE inline int32_t *store_marked(int32_t *next, unsigned marks, __m512i rows)
{
    _mm512_storeu_si512(next, _mm512_mask_compress_epi32(rows, (__mmask16)marks, rows));
    return next + bits_count(marks);
}

ROUTINE int32_t select_marked(const RowMask *mask, int32_t count, int32_t *selection)
{
    int32_t *next = selection, last = (count - 1) / STEP_ROWS;
    __m512i rows = lane_numbers();
#pragma GCC unroll 4
    for (int32_t step = 0; step < last; step++) {
        next = store_marked(next, mask->steps[step], rows);
        rows = _mm512_add_epi32(rows, _mm512_set1_epi32(STEP_ROWS));
    }
    next = store_marked(next, marks_of_step(mask, last * STEP_ROWS, count), rows);
    return (int32_t)(next - selection);
}

/* Lane n gets the number of marks up to and including its own. */
ROUTINE inline __m512i count_marks(__mmask16 marks)
{
    __m512i zero = _mm512_setzero_si512(), sums = _mm512_maskz_set1_epi32(marks, 1);
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
    return _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
}

ROUTINE int32_t find_runs(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts)
{
    RowMask starts = {{0}};
    __m512i before = _mm512_set1_epi64(~keys[0]), run = _mm512_set1_epi32(-1);
    for (int64_t step = 0; step * STEP_ROWS < count; step++) {
        __m512i low = _mm512_loadu_si512(keys + step * STEP_ROWS);
        __m512i high = _mm512_loadu_si512(keys + step * STEP_ROWS + 8);
        __mmask16 marks =
            _mm512_kunpackb(_mm512_cmpneq_epi64_mask(high, _mm512_alignr_epi64(high, low, 7)),
                            _mm512_cmpneq_epi64_mask(low, _mm512_alignr_epi64(low, before, 7)));
        starts.steps[step] = marks;
        _mm512_storeu_si512(runs + step * STEP_ROWS, _mm512_add_epi32(run, count_marks(marks)));
        run = _mm512_add_epi32(run, _mm512_set1_epi32(bits_count(marks)));
        before = high;
    }
    return select_marked(&starts, count, firsts);
}

const VectorRoutines avx512_routines = {test_span,     test_bitmap, test_filter,
                                        select_marked, find_runs,   PLAIN_ROUTINES};

#endif
