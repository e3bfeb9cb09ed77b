/* Each version of the vector routines that this processor can run, against plain loops. */

#include "runtime/cpu/vectors.h"
#include "tests/unit/runtime/storage_fixture.h"

enum { ROOM = BLOCK_ROWS + BLOCK_SLACK_ROWS, WORDS = 4096 };

static const int32_t counts[] = {1, 15, 16, 17, 63, 64, 65, 1000, BLOCK_ROWS};

static void expect_selection(const VectorRoutines *routines, const RowMask *mask, int32_t count,
                             const bool *expected)
{
    int32_t selection[ROOM], selected = routines->select(mask, count, selection), next = 0;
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
    routines->test_span(index, keys, count, &mask);
    expect_selection(routines, &mask, count, in_span);
    routines->test_bitmap(index, keys, count, &mask);
    expect_selection(routines, &mask, count, in_bitmap);
}

static void check_bitmaps(const VectorRoutines *routines, int32_t count)
{
    static const uint64_t spans[] = {1, 64, 255, 256, 1023, 1024, 15000, WORDS * 60};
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
    for (size_t number = 0; number < COUNT_OF(counts); number++) {
        check_bitmaps(routines, counts[number]);
        check_filter(routines, counts[number]);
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
