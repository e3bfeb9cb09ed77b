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
ROUTINE inline __m256i find_wide_offsets(const int64_t *keys, __m256i base, __m256i span)
{
    __m256 first = _mm256_castsi256_ps(_mm256_sub_epi64(load(keys), base));
    __m256 second = _mm256_castsi256_ps(_mm256_sub_epi64(load(keys + 4), base));
    __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
    __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
    __m256i narrow = _mm256_cmpeq_epi32(high, _mm256_setzero_si256());
    __m256i offsets = _mm256_blendv_epi8(span, _mm256_min_epu32(low, span), narrow);
    return _mm256_permute4x64_epi64(offsets, _MM_SHUFFLE(3, 1, 2, 0));
}

/* Keys of three bytes go to the top of their lanes, and are shifted down from there. */
STEP_ROUTINE __m256i load_narrow(MachineType type, const char *keys)
{
    switch (type) {
    case MACHINE_I8: return _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)keys));
    case MACHINE_I16: return _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)keys));
    case MACHINE_I32: return load(keys);
    default: break;
    }
    __m256i halves = _mm256_loadu2_m128i((const __m128i *)(keys + 12), (const __m128i *)keys);
    __m128i spread = _mm_setr_epi8(0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11);
    return _mm256_srai_epi32(_mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(spread)), 8);
}

STEP_ROUTINE void find_step_offsets(MachineType type, const char *keys, int64_t base, uint32_t span,
                                    uint32_t *offsets)
{
    __m256i outside = _mm256_set1_epi32((int32_t)span);
#pragma GCC unroll 2
    for (size_t row = 0; row < STEP_ROWS; row += LANES) {
        const void *part = keys + row * key_bytes(type);
        store(offsets + row,
              type == MACHINE_I64
                  ? find_wide_offsets(part, _mm256_set1_epi64x(base), outside)
                  : _mm256_min_epu32(
                        _mm256_sub_epi32(load_narrow(type, part), _mm256_set1_epi32((int32_t)base)),
                        outside));
    }
}

ROUTINE inline uint8_t signs(__m256i lanes)
{
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

ROUTINE void test_span(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    __m256i span = _mm256_set1_epi32((int32_t)index->span);
    for (int64_t part = 0; part * LANES < count; part++)
        ((uint8_t *)mask)[part] = signs(_mm256_cmpgt_epi32(span, load(offsets + part * LANES)));
}

/* Moves the bit that each offset names in its word to the top. */
ROUTINE inline __m256i shift_to_signs(__m256i words, __m256i offsets)
{
    return _mm256_sllv_epi32(words, _mm256_andnot_si256(offsets, _mm256_set1_epi32(31)));
}

ROUTINE inline uint8_t test_scattered(const uint32_t *bits, const uint32_t *offsets)
{
    __m256i words = _mm256_setr_m128i((__m128i)load_bitmap_words(bits, offsets),
                                      (__m128i)load_bitmap_words(bits, offsets + 4));
    return signs(shift_to_signs(words, load(offsets)));
}

/* Looks up each 8 offsets in the 8 words from the first of them on. Gives up once
 * they have often been too far apart. */
ROUTINE bool test_in_windows(const Index *index, const uint32_t *offsets, int32_t count,
                             RowMask *mask)
{
    const uint32_t *bits = (const uint32_t *)index->bits;
    uint32_t last_start = MAX((uint32_t)index->span / 32 + 1, LANES) - LANES;
    __m256i span = _mm256_set1_epi32((int32_t)index->span);
    for (int64_t part = 0, misses = 0; part * LANES < count; part++, offsets += LANES) {
        uint32_t start = MIN(offsets[0] / 32, last_start);
        __m256i lanes = load(offsets), inside = _mm256_cmpgt_epi32(span, lanes);
        __m256i places =
            _mm256_sub_epi32(_mm256_srli_epi32(lanes, 5), _mm256_set1_epi32((int32_t)start));
        __m256i words = _mm256_permutevar8x32_epi32(load(bits + start), places);
        uint8_t marks = signs(shift_to_signs(_mm256_and_si256(words, inside), lanes));
        if (!_mm256_testz_si256(_mm256_and_si256(places, inside), _mm256_set1_epi32(-LANES))) {
            if (++misses > 1 + part / 8)
                return false;
            marks = test_scattered(bits, offsets);
        }
        ((uint8_t *)mask)[part] = marks;
    }
    return true;
}

ROUTINE bool test_bitmap(const Index *index, const uint32_t *offsets, int32_t count, RowMask *mask)
{
    if (test_in_windows(index, offsets, count, mask))
        return true;
    const uint32_t *bits = (const uint32_t *)index->bits;
    prefetch_bitmap_words(index, offsets, count);
    for (int64_t part = 0; part * LANES < count; part++)
        ((uint8_t *)mask)[part] = test_scattered(bits, offsets + part * LANES);
    return false;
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

/* The numbers of the bits that are set in n, a byte each, and a table of those for every byte. */
#define BITS_BELOW(n, bit) __builtin_popcount((n) & ((1U << (bit)) - 1))
#define LISTED_BIT(n, bit) ((uint64_t)((n) >> (bit) & 1) * (bit) << 8 * BITS_BELOW(n, bit))
#define LISTED_1(n)                                                              \
    (LISTED_BIT(n, 1) | LISTED_BIT(n, 2) | LISTED_BIT(n, 3) | LISTED_BIT(n, 4) | \
     LISTED_BIT(n, 5) | LISTED_BIT(n, 6) | LISTED_BIT(n, 7))
#define LISTED_4(n) LISTED_1(n), LISTED_1((n) + 1), LISTED_1((n) + 2), LISTED_1((n) + 3)
#define LISTED_16(n) LISTED_4(n), LISTED_4((n) + 4), LISTED_4((n) + 8), LISTED_4((n) + 12)
#define LISTED_64(n) LISTED_16(n), LISTED_16((n) + 16), LISTED_16((n) + 32), LISTED_16((n) + 48)

static const uint64_t listed_bits[256] = {LISTED_64(0), LISTED_64(64), LISTED_64(128),
                                          LISTED_64(192)};

STEP_ROUTINE void list_word(uint64_t word, int32_t first, int32_t *selection)
{
    __m256i rows = _mm256_set1_epi32(first);
#pragma GCC unroll 8
    for (int part = 0; part < 64 / LANES; part++, word >>= LANES) {
        __m256i lanes = load_narrow(MACHINE_I8, (const char *)&listed_bits[(uint8_t)word]);
        store(selection, _mm256_add_epi32(rows, lanes));
        selection += bits_count((uint8_t)word);
        rows = _mm256_add_epi32(rows, _mm256_set1_epi32(LANES));
    }
}

ROUTINE int32_t find_runs(const int64_t *keys, int32_t count, int32_t *runs, int32_t *firsts)
{
    return find_runs_by_row(keys, count, runs, firsts);
}

const VectorRoutines avx2_routines = {.test_span = test_span,
                                      .test_bitmap = test_bitmap,
                                      .test_filter = test_filter,
                                      .find_runs = find_runs,
                                      PLAIN_ROUTINES};

#endif
