/* Each version of the vector routines that this processor can run, against plain loops. */

#include "runtime/cpu/vectors.h"
#include "tests/unit/runtime/storage_fixture.h"

#include <stdlib.h>

enum { ROOM = BLOCK_ROWS + BLOCK_SLACK_ROWS, WORDS = 4096 };

static const int32_t counts[] = {1, 15, 16, 17, 63, 64, 65, 1000, BLOCK_ROWS};

static void expect_selection(const VectorRoutines *routines, RowMask *mask, int32_t count,
                             const bool *expected)
{
    int32_t selection[ROOM], selected = select_marked(routines, mask, count, selection), next = 0;
    for (int32_t row = 0; row < count; row++)
        if (expected[row])
            assert_int_equal(selection[next++], row);
    assert_int_equal(selected, next);
}

/* Keys drift through the span and past both ends, within `spread` of each other. */
static void check_bitmap(const VectorRoutines *routines, const Index *index, uint64_t spread,
                         int32_t count)
{
    int64_t keys[ROOM];
    bool in_span[ROOM], in_bitmap[ROOM];
    uint64_t seed = spread;
    for (uint64_t row = 0; row < ROOM; row++) {
        uint64_t offset = row * MIN(index->span / 900 + 1, 20) + next_random(&seed) % spread - 40;
        offset += (uint64_t)(row % 97 == 0) << (32 + row % 32);
        keys[row] = (int64_t)((uint64_t)index->base + offset);
        in_span[row] = offset < index->span;
        in_bitmap[row] = in_span[row] && index_has_bit(index->bits, offset);
    }
    RowMask mask;
    uint32_t offsets[ROOM];
    routines->find_offsets(index, (Array){MACHINE_I64, keys}, count, offsets);
    routines->test_span(index, offsets, count, &mask);
    expect_selection(routines, &mask, count, in_span);
    routines->test_bitmap(index, offsets, count, &mask);
    expect_selection(routines, &mask, count, in_bitmap);
}

static void check_bitmaps(const VectorRoutines *routines, int32_t count)
{
    static const uint64_t spans[] = {1,    64,   255,  256,   1023,      1024,
                                     2500, 4095, 4096, 15000, WORDS * 60};
    static const uint64_t spreads[] = {1, 50, 700, WORDS * 64};
    for (size_t number = 0; number < COUNT_OF(spans); number++) {
        uint64_t bits[WORDS], seed = 3, span = spans[number];
        for (size_t word = 0; word < WORDS; word++)
            bits[word] = next_random(&seed);
        bits[span / 64] &= ~(UINT64_C(1) << span % 64);
        Index index = {.base = number % 2 ? INT64_MIN : INT64_MAX - (int64_t)span + 1,
                       .span = span,
                       .bits = bits};
        for (size_t spread = 0; spread < COUNT_OF(spreads); spread++)
            check_bitmap(routines, &index, spreads[spread], count);
    }
}

/* The spans lie within the keys' type, across its ends and those of 32 bits, and beyond. */
static void check_offsets(const VectorRoutines *routines, MachineType type, int32_t count)
{
    Range range = machine_range(type);
    int64_t least = (int64_t)range.minimum, most = (int64_t)range.maximum, stored[ROOM] = {0};
    int64_t near[] = {least, -50, 0, most - 99};
    uint64_t seed = 7;
    for (int32_t row = 0; row < count; row++)
        machine_set(type, stored, row,
                    (Scalar){.integer = near[row % 4] + (int64_t)(next_random(&seed) % 100)});
    int64_t bases[] = {least - 20, least, -20, most - 59, most - 20, INT64_C(1) << 32};
    for (size_t number = 0; number < COUNT_OF(bases); number++) {
        Index index = {.base = bases[number], .span = 60};
        uint32_t offsets[ROOM];
        routines->find_offsets(&index, (Array){type, stored}, count, offsets);
        for (int32_t row = 0; row < count; row++) {
            Int128 offset = machine_get(type, stored, row).integer - index.base;
            assert_int_equal(offsets[row], offset >= 0 && offset < 60 ? (uint32_t)offset : 60);
        }
    }
}

/* Word n has n bits, so the first 45 fill a block as far as whole words can. */
static void check_listing(const VectorRoutines *routines)
{
    uint64_t words[65] = {0};
    for (int number = 1; number <= 64; number++)
        words[number] = words[number - 1] | UINT64_C(1) << (number * 37 % 64);
    int32_t selection[ROOM], next = 0;
    for (int32_t first = 0; first < 65; first = next) {
        int32_t listed = routines->list_bits(words, &next, 65, BLOCK_ROWS, selection), item = 0;
        assert_true(first > 0 || next == 45);
        for (int32_t bit = 64 * first; bit < 64 * next; bit++)
            if (index_has_bit(words, (uint64_t)bit))
                assert_int_equal(selection[item++], bit);
        assert_int_equal(listed, item);
    }
}

/* Positions rise by `least` to `least + spread - 1` at a time, and fall back once if `jumps`. */
static void check_fetch(const VectorRoutines *routines, int32_t count, int32_t least,
                        uint64_t spread, bool jumps)
{
    enum { ELEMENTS = 100 * BLOCK_ROWS, WIDEST = 16 };
    unsigned char *array = malloc((size_t)ELEMENTS * WIDEST);
    assert_non_null(array);
    unsigned char room[ROOM * WIDEST];
    int32_t positions[BLOCK_ROWS] = {5};
    uint64_t seed = spread;
    for (int32_t item = 1; item < count; item++)
        positions[item] =
            jumps && item == 2 * count / 3
                ? 1
                : positions[item - 1] + least + (int32_t)(next_random(&seed) % spread);
    static const size_t sizes[] = {1, 2, 3, 4, 8, WIDEST};
    for (size_t number = 0; number < COUNT_OF(sizes); number++) {
        size_t size = sizes[number];
        for (int32_t item = 0; item < count; item++)
            for (size_t byte = 0; byte < size; byte++)
                array[(size_t)positions[item] * size + byte] = (unsigned char)next_random(&seed);
        const char *fetched = tqp_fetch(routines, array, (int32_t)size, positions, count, room);
        for (size_t item = 0; item < (size_t)count; item++)
            assert_memory_equal(fetched + item * size, array + (size_t)positions[item] * size,
                                size);
        if (least == 1 && spread == 1 && !jumps)
            assert_ptr_equal(fetched, array + 5 * size);
    }
    free(array);
}

static void check_fetches(const VectorRoutines *routines, int32_t count)
{
    static const uint64_t spreads[] = {1, 2, 3, 10, 90};
    for (size_t number = 0; number < COUNT_OF(spreads); number++)
        for (int variant = 0; variant < 4; variant++)
            check_fetch(routines, count, variant % 2, spreads[number], variant / 2);
}

static void check_filter(const VectorRoutines *routines, int32_t count)
{
    uint64_t filter[64] = {0}, hashes[ROOM];
    int64_t keys[ROOM];
    for (int64_t row = 0; row < ROOM; row++)
        keys[row] = row - 500;
    KeyColumn column = {MACHINE_I64, (const char *)keys, sizeof *keys};
    routines->hash_keys((KeyColumn[]){column, column}, 2, count, hashes);
    for (int32_t row = 0; row < count; row += 3)
        filter[hashes[row] >> 58] |= index_filter_bits(hashes[row]);
    bool expected[ROOM];
    for (int32_t row = 0; row < count; row++) {
        const char *key = key_address(column, row);
        assert_int_equal(hashes[row], hash_key(hash_key(0, MACHINE_I64, key), MACHINE_I64, key));
        expected[row] = index_filter_passes(filter, 58, hashes[row]);
    }
    RowMask mask;
    routines->test_filter(&(Index){.filter = filter, .filter_shift = 58}, hashes, count, &mask);
    expect_selection(routines, &mask, count, expected);
}

static void check_runs(const VectorRoutines *routines, int32_t count)
{
    int64_t keys[ROOM] = {-7};
    uint64_t seed = 5;
    for (int32_t row = 1; row < ROOM; row++)
        keys[row] = keys[row - 1] + ((int64_t)(next_random(&seed) % 3 == 0) << 32);
    int32_t runs[ROOM], firsts[ROOM], found = routines->find_runs(keys, count, runs, firsts);
    int32_t run = -1;
    for (int32_t row = 0; row < count; row++) {
        if (row == 0 || keys[row] != keys[row - 1])
            assert_int_equal(firsts[++run], row);
        assert_int_equal(runs[row], run);
    }
    assert_int_equal(found, run + 1);

    KeySurvey survey = routines->survey(keys, count);
    assert_int_equal(survey.minimum, -7);
    assert_int_equal(survey.maximum, keys[count - 1]);
    assert_true(survey.ascending);
    assert_int_equal(survey.strict, found == count);
    keys[count / 2] = INT64_MIN;
    assert_int_equal(routines->survey(keys, count).ascending, count == 1);
}

static void check_version(const VectorRoutines *routines)
{
    check_listing(routines);
    for (size_t number = 0; number < COUNT_OF(counts); number++) {
        for (MachineType type = MACHINE_I8; type <= MACHINE_I32; type++)
            check_offsets(routines, type, counts[number]);
        check_bitmaps(routines, counts[number]);
        check_filter(routines, counts[number]);
        check_fetches(routines, counts[number]);
        check_runs(routines, counts[number]);
    }
}

static void the_portable_version_is_right(void **state)
{
    (void)state;
    assert_ptr_equal(vector_routines(&(Resources){.cpu_level = CPU_BASELINE}), &portable_routines);
    check_version(&portable_routines);
}

static void the_versions_for_this_processor_are_right(void **state)
{
    (void)state;
    for (CpuLevel level = CPU_BASELINE + 1; level <= processor_level(); level++)
        check_version(vector_routines(&(Resources){.cpu_level = level}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_version_is_right),
        cmocka_unit_test(the_versions_for_this_processor_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
