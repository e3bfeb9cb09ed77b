/* The vector routines for AVX-512. */

#include "runtime/cpu/vectors.h"

#ifdef __x86_64__

#define ROUTINE static __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi,bmi2,popcnt")))

#include "runtime/cpu/vector_loops.h"

#include <immintrin.h>
#include <stdalign.h>

/* Two registers hold a window of this many 32-bit words of a bitmap. */
enum { WINDOW_WORDS = 32, WINDOW_BITS = 32 * WINDOW_WORDS, WINDOW_LEAD = 4, SMALL_WINDOWS = 4 };

ROUTINE inline __m512i lane_numbers(void)
{
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/* Keys of three bytes go to the top of their lanes, and are shifted down from there. */
STEP_ROUTINE __m512i load_narrow(MachineType type, const char *keys)
{
    switch (type) {
    case MACHINE_I8: return _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)keys));
    case MACHINE_I16: return _mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)keys));
    case MACHINE_I32: return _mm512_loadu_si512(keys);
    default: break;
    }
    __m512i quarters = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0),
        _mm512_loadu_si512(keys));
    __m128i spread = _mm_setr_epi8(0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11);
    return _mm512_srai_epi32(_mm512_shuffle_epi8(quarters, _mm512_broadcast_i32x4(spread)), 8);
}

ROUTINE inline __m512i find_wide_offsets(const char *keys, __m512i base, __m512i span)
{
    __m512i low = _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys), base), span);
    __m512i high = _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys + 64), base), span);
    return _mm512_permutex2var_epi32(low, _mm512_slli_epi32(lane_numbers(), 1), high);
}

STEP_ROUTINE void find_step_offsets(MachineType type, const char *keys, int64_t base, uint32_t span,
                                    uint32_t *offsets)
{
    _mm512_storeu_si512(
        offsets, type == MACHINE_I64
                     ? find_wide_offsets(keys, _mm512_set1_epi64(base), _mm512_set1_epi64(span))
                     : _mm512_min_epu32(_mm512_sub_epi32(load_narrow(type, keys),
                                                         _mm512_set1_epi32((int32_t)base)),
                                        _mm512_set1_epi32((int32_t)span)));
}

ROUTINE void test_span(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    __m512i span = _mm512_set1_epi32((int32_t)index->span);
    for (int64_t step = 0; step * STEP_ROWS < count; step++)
        mask->steps[step] =
            _mm512_cmpneq_epi32_mask(_mm512_loadu_si512(offsets + step * STEP_ROWS), span);
}

ROUTINE inline uint16_t test_words(__m512i words, __m512i offsets)
{
    return _mm512_test_epi32_mask(_mm512_rorv_epi32(words, offsets), _mm512_set1_epi32(1));
}

ROUTINE inline __m256i load_eight_words(const uint32_t *bits, const uint32_t *offsets)
{
    return _mm256_setr_m128i((__m128i)load_bitmap_words(bits, offsets),
                             (__m128i)load_bitmap_words(bits, offsets + 4));
}

STEP_ROUTINE uint16_t test_scattered(const uint32_t *bits, const uint32_t *offsets)
{
    __m512i low = _mm512_castsi256_si512(load_eight_words(bits, offsets));
    return test_words(_mm512_inserti64x4(low, load_eight_words(bits, offsets + 8), 1),
                      _mm512_loadu_si512(offsets));
}

/* For a bitmap of no more than SMALL_WINDOWS windows, which all stay in registers. */
ROUTINE void test_in_registers(const Index *index, const uint32_t *offsets, int32_t count,
                               RowMask *mask)
{
    __m512i halves[2 * SMALL_WINDOWS];
#pragma GCC unroll 8
    for (uint64_t half = 0; half < COUNT_OF(halves); half++)
        halves[half] = _mm512_loadu_si512(index->bits + MIN(8 * half, index->span / 64));
    __m512i odd = _mm512_set1_epi32(WINDOW_BITS), upper = _mm512_set1_epi32(2 * WINDOW_BITS);
    for (int64_t step = 0; step * STEP_ROWS < count; step++) {
        __m512i lanes = _mm512_loadu_si512(offsets + step * STEP_ROWS), words[SMALL_WINDOWS];
#pragma GCC unroll 4
        for (size_t window = 0; window < SMALL_WINDOWS; window++)
            words[window] = _mm512_permutex2var_epi32(
                halves[2 * window], _mm512_srli_epi32(lanes, 5), halves[2 * window + 1]);
        __mmask16 is_odd = _mm512_test_epi32_mask(lanes, odd);
        mask->steps[step] =
            test_words(_mm512_mask_mov_epi32(_mm512_mask_mov_epi32(words[0], is_odd, words[1]),
                                             _mm512_test_epi32_mask(lanes, upper),
                                             _mm512_mask_mov_epi32(words[2], is_odd, words[3])),
                       lanes);
    }
}

/* Looks up each step's offsets in a window of the bitmap around the first of them.
 * Gives up once many steps have them too far apart. */
ROUTINE bool test_in_windows(const Index *index, const uint32_t *offsets, int32_t count,
                             RowMask *mask)
{
    const uint32_t *bits = (const uint32_t *)index->bits;
    uint64_t last_start = index->span / 32 + 1 - WINDOW_WORDS;
    __m512i span = _mm512_set1_epi32((int32_t)index->span);
    for (int64_t step = 0, misses = 0; step * STEP_ROWS < count; step++, offsets += STEP_ROWS) {
        uint64_t start = MIN(MAX(offsets[0] / 32, WINDOW_LEAD) - WINDOW_LEAD, last_start);
        __m512i lanes = _mm512_loadu_si512(offsets);
        __mmask16 inside = _mm512_cmpneq_epi32_mask(lanes, span);
        __m512i places =
            _mm512_sub_epi32(_mm512_srli_epi32(lanes, 5), _mm512_set1_epi32((int32_t)start));
        __m512i words =
            _mm512_maskz_permutex2var_epi32(inside, _mm512_loadu_si512(bits + start), places,
                                            _mm512_loadu_si512(bits + start + 16));
        mask->steps[step] = test_words(words, lanes);
        if (_mm512_mask_cmpge_epu32_mask(inside, places, _mm512_set1_epi32(WINDOW_WORDS))) {
            if (++misses > 1 + step / 4)
                return false;
            mask->steps[step] = test_scattered(bits, offsets);
        }
    }
    return true;
}

ROUTINE bool test_bitmap(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    if (index->span < (uint64_t)SMALL_WINDOWS * WINDOW_BITS) {
        test_in_registers(index, offsets, count, mask);
        return true;
    }
    if (test_in_windows(index, offsets, count, mask))
        return true;
    const uint32_t *bits = (const uint32_t *)index->bits;
    prefetch_bitmap_words(index, offsets, count);
    for (int64_t step = 0; step * STEP_ROWS < count; step++)
        mask->steps[step] = test_scattered(bits, offsets + step * STEP_ROWS);
    return false;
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
STEP_ROUTINE void list_word(uint64_t word, int32_t first, int32_t *selection)
{
    __m512i rows = _mm512_add_epi32(lane_numbers(), _mm512_set1_epi32(first));
#pragma GCC unroll 4
    for (int step = 0; step < 64 / STEP_ROWS; step++, word >>= STEP_ROWS) {
        _mm512_storeu_si512(selection, _mm512_mask_compress_epi32(rows, (__mmask16)word, rows));
        selection += bits_count((uint16_t)word);
        rows = _mm512_add_epi32(rows, _mm512_set1_epi32(STEP_ROWS));
    }
}

/* The reverse of load_narrow. It may write a whole register. */
STEP_ROUTINE void store_narrow(MachineType type, char *target, __m512i lanes)
{
    switch (type) {
    case MACHINE_I8: _mm_storeu_si128((__m128i *)target, _mm512_cvtepi32_epi8(lanes)); return;
    case MACHINE_I16: _mm256_storeu_si256((__m256i *)target, _mm512_cvtepi32_epi16(lanes)); return;
    case MACHINE_I32: _mm512_storeu_si512(target, lanes); return;
    default: break;
    }
    __m128i pack = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    _mm512_storeu_si512(target,
                        _mm512_permutexvar_epi32(
                            _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0),
                            _mm512_shuffle_epi8(lanes, _mm512_broadcast_i32x4(pack))));
}

/* Each register of elements is picked from the two that start with the first of them. */
STEP_ROUTINE int32_t copy_close_of(MachineType type, const char *array, const int32_t *positions,
                                   int32_t count, char *room)
{
    size_t size = key_bytes(type);
    int32_t lanes = type == MACHINE_I64 ? STEP_ROWS / 2 : STEP_ROWS, item = 0;
    __mmask16 used = (__mmask16)((1U << lanes) - 1);
    for (; item + lanes <= count; item += lanes, room += (size_t)lanes * size) {
        __m512i places = _mm512_sub_epi32(_mm512_maskz_loadu_epi32(used, positions + item),
                                          _mm512_set1_epi32(positions[item]));
        if (_mm512_mask_cmpge_epu32_mask(used, places, _mm512_set1_epi32(2 * lanes)))
            break;
        const char *low = array + (size_t)positions[item] * size,
                   *high = low + (size_t)lanes * size;
        prefetch(low + STREAM_LEAD_BYTES);
        prefetch(high + STREAM_LEAD_BYTES);
        if (type == MACHINE_I64)
            _mm512_storeu_si512(room, _mm512_permutex2var_epi64(
                                          _mm512_loadu_si512(low),
                                          _mm512_cvtepu32_epi64(_mm512_castsi512_si256(places)),
                                          _mm512_loadu_si512(high)));
        else
            store_narrow(
                type, room,
                _mm512_permutex2var_epi32(load_narrow(type, low), places, load_narrow(type, high)));
    }
    return item;
}

ROUTINE int32_t copy_close(Array array, const int32_t *positions, int32_t count, char *room)
{
    switch (array.type) {
    case MACHINE_I8: return copy_close_of(MACHINE_I8, array.data, positions, count, room);
    case MACHINE_I16: return copy_close_of(MACHINE_I16, array.data, positions, count, room);
    case MACHINE_I24: return copy_close_of(MACHINE_I24, array.data, positions, count, room);
    case MACHINE_I32: return copy_close_of(MACHINE_I32, array.data, positions, count, room);
    default: return copy_close_of(MACHINE_I64, array.data, positions, count, room);
    }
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
    return select_marked(&avx512_routines, &starts, count, firsts);
}

const VectorRoutines avx512_routines = {.test_span = test_span,
                                        .test_bitmap = test_bitmap,
                                        .test_filter = test_filter,
                                        .find_runs = find_runs,
                                        .copy_close = copy_close,
                                        PLAIN_ROUTINES};

#endif
