/* Every sort is checked against the C library's, with a plain comparison. */

#include "tests/unit/runtime/sort_fixture.h"

static void check_and_free(Keys *keys, int32_t rows, const Resources *resources)
{
    int32_t *expected = plain_order(keys, rows, resources->memory);
    const int32_t wanted[] = {0, 1, 10, rows / 70, rows / 3, rows, rows + 1};
    for (size_t index = 0; index < COUNT_OF(wanted); index++) {
        Error error;
        int32_t *order = sort_rows(keys->keys, keys->count, rows, wanted[index], resources, &error);
        assert_non_null(order);
        assert_true(memcmp(order, expected, (size_t)MIN(wanted[index], rows) * sizeof *order) == 0);
        memory_free(resources->memory, order);
    }
    memory_free(resources->memory, expected);
    for (int index = 0; index < keys->count; index++)
        memory_free(resources->memory, keys->keys[index].values.data);
}

/* Of the rows [begin, end), which tie on all keys but the last. */
static void check_focus(const int32_t *order, const int32_t *expected, int32_t begin, int32_t end,
                        Focus focus)
{
    int32_t first = begin + (end - begin) * focus.low_percent / 100;
    int32_t last = end - (end - begin) * focus.high_percent / 100;
    for (int32_t place = MAX(first - 1, begin); place <= MIN(last, end - 1); place++)
        assert_int_equal(order[place], expected[place]);
}

static bool tie_but_for_last_key(const Keys *keys, int32_t left, int32_t right)
{
    for (int index = 0; index < keys->count - 1; index++) {
        Array values = keys->keys[index].values;
        if (compare_scalars(values.type, machine_get(values.type, values.data, left),
                            machine_get(values.type, values.data, right)) != 0)
            return false;
    }
    return true;
}

static void places_in_focus_are_sorted(void **state)
{
    const Resources *resources = *state;
    const Focus foci[] = {{50, 50}, {0, 100}, {100, 0}, {25, 25}, {99, 0}};
    const int32_t rows = resources->smallest_capacities ? 3000 : 70000;
    uint64_t seed = 2;
    int64_t unsorted = 0;
    for (size_t shape = 1; shape < COUNT_OF(key_shapes); shape++) {
        Keys keys = random_keys(key_shapes[shape], rows, resources->memory, &seed);
        int32_t *expected = plain_order(&keys, rows, resources->memory);
        for (size_t index = 0; index < COUNT_OF(foci); index++) {
            Error error;
            int32_t *order = sort_rows_in_focus(keys.keys, keys.count, rows, rows, foci[index],
                                                resources, &error);
            for (int32_t begin = 0, end = 1; begin < rows; end++) {
                if (end < rows && tie_but_for_last_key(&keys, expected[begin], expected[end]))
                    continue;
                check_focus(order, expected, begin, end, foci[index]);
                begin = end;
            }
            unsorted += memcmp(order, expected, (size_t)rows * sizeof *order) != 0;
            memory_free(resources->memory, order);
        }
        memory_free(resources->memory, expected);
        for (int index = 0; index < keys.count; index++)
            memory_free(resources->memory, keys.keys[index].values.data);
    }
    assert_true(unsorted > 0);
}

static void keys_of_every_shape_sort_stably(void **state)
{
    const Resources *resources = *state;
    const int32_t sizes[] = {0, 1, 24, 25, 300, resources->smallest_capacities ? 3000 : 20000};
    uint64_t seed = 1;
    for (size_t index = 0; index < COUNT_OF(key_shapes); index++) {
        for (size_t size = 0; size < COUNT_OF(sizes); size++) {
            Keys keys = random_keys(key_shapes[index], sizes[size], resources->memory, &seed);
            check_and_free(&keys, sizes[size], resources);
        }
    }
}

/* One outlier puts all other rows in one bucket, and each row beats the top-k threshold. */
static void falling_keys_with_an_outlier_sort(void **state)
{
    enum { ROWS = 40000 };
    const Resources *resources = *state;
    int64_t *values = memory_allocate(resources->memory, ROWS * sizeof *values);
    for (int32_t row = 0; row < ROWS; row++)
        values[row] = row == 7 ? INT64_MAX : -row / 3;
    check_and_free(&(Keys){{{{MACHINE_I64, values}, false}}, 1}, ROWS, resources);
}

/* Texts are cut from one long stem, in which every fifth byte is zero, and some have a byte changed
 * for one of two others. So they share long stretches, part at every offset, and often tie. */
static SortKey branching_texts(int32_t rows, int64_t longest, int64_t spacing, MemoryPool *memory,
                               uint64_t *seed)
{
    Text *texts = memory_allocate(memory, (size_t)rows * (sizeof(Text) + (size_t)longest));
    char *stem = (char *)&texts[rows], *bytes = stem;
    uint64_t places = (uint64_t)(longest / spacing);
    for (int64_t offset = 0; offset < longest; offset++)
        stem[offset] = "/\0web"[offset % 5];
    texts[0] = (Text){stem, longest};
    for (int32_t row = 1; row < rows; row++) {
        bytes = memcpy(bytes + longest, stem, (size_t)longest);
        bool is_changed = next_random(seed) % 2, is_cut = next_random(seed) % 3 == 0;
        if (is_changed)
            bytes[(int64_t)(next_random(seed) % places) * spacing] =
                "\0\xC3"[next_random(seed) % 2];
        int64_t length = is_cut ? (int64_t)(next_random(seed) % places) * spacing : longest;
        texts[row] =
            (Text){is_changed || row % 2 ? bytes : stem, length - (length > 0 && row % 7 == 0)};
    }
    return (SortKey){{MACHINE_TEXT, texts}, spacing % 2};
}

static void texts_with_long_shared_stretches_sort(void **state)
{
    static const struct {
        int32_t rows;
        int64_t longest, spacing;
    } cases[] = {{40000, 210, 70}, {3000, 400, 1}, {2000, 2000, 37}, {700, 6000, 1500}};
    const Resources *resources = *state;
    uint64_t seed = 3;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        int32_t rows = cases[index].rows;
        Keys keys = {.count = index % 2 ? 2 : 1};
        keys.keys[0] = branching_texts(rows, cases[index].longest, cases[index].spacing,
                                       resources->memory, &seed);
        if (keys.count > 1)
            keys.keys[1] =
                random_key((Shape){MACHINE_I8, 2, 0, false}, rows, resources->memory, &seed);
        check_and_free(&keys, rows, resources);
    }
}

/* Each word sets one row apart from all the others, which must not take a frame of the stack. */
static void texts_that_part_one_by_one_sort(void **state)
{
    enum { ROWS = 2500, STEP_BYTES = 7 };
    const Resources *resources = *state;
    Text *texts = memory_allocate(resources->memory, ROWS * (sizeof(Text) + STEP_BYTES));
    const char *bytes = memset(&texts[ROWS], 'a', (size_t)ROWS * STEP_BYTES);
    for (int64_t row = 0; row < ROWS; row++)
        texts[row] = (Text){bytes, row * 11 % ROWS * STEP_BYTES};
    check_and_free(&(Keys){{{{MACHINE_TEXT, texts}, false}}, 1}, ROWS, resources);
}

/* The first key makes groups of many sizes. */
static void every_processor_level_sorts(void **state)
{
    enum { ROWS = 5000 };
    Resources resources = *(const Resources *)*state;
    uint64_t seed = 2;
    for (CpuLevel level = CPU_BASELINE; level <= processor_level(); level++) {
        resources.cpu_level = level;
        for (int bits = 3; bits < 16; bits += 3) {
            Keys keys = {.count = 2};
            keys.keys[0] =
                random_key((Shape){MACHINE_I16, bits, 0, true}, ROWS, resources.memory, &seed);
            keys.keys[1] =
                random_key((Shape){MACHINE_I64, 63, 0, false}, ROWS, resources.memory, &seed);
            check_and_free(&keys, ROWS, &resources);
        }
    }
}

static void failures_are_errors(void **state)
{
    enum { ROWS = 20000 };
    Resources resources = *(const Resources *)*state;
    MemoryPool *memory = resources.memory;
    SortKey key = random_key((Shape){MACHINE_I32, 32, 0, false}, ROWS, memory, &(uint64_t){1});
    Error error;
    resources.memory = memory_pool_create(200000);
    assert_null(sort_rows(&key, 1, ROWS, ROWS, &resources, &error));
    expect_error(&error, ERROR_MEMORY, "sorting");

    atomic_uint cancelled = 1;
    resources.cancellation.requests = &cancelled;
    assert_null(sort_rows(&key, 1, ROWS, 5, &resources, &error));
    expect_error(&error, ERROR_CANCELLED, "cancelled");
    assert_int_equal(memory_in_use(resources.memory), 0);
    memory_pool_destroy(resources.memory);
    memory_free(memory, key.values.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EACH_SETTING(keys_of_every_shape_sort_stably),
        IN_EACH_SETTING(places_in_focus_are_sorted),
        IN_EACH_SETTING(falling_keys_with_an_outlier_sort),
        IN_EACH_SETTING(texts_with_long_shared_stretches_sort),
        IN_EACH_SETTING(texts_that_part_one_by_one_sort),
        IN_EACH_SETTING(every_processor_level_sorts),
        IN_EACH_SETTING(failures_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
