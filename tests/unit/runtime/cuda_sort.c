/* Every path of the GPU's sort, against the C library's with a plain comparison. */

#include "templates/cuda/sort.h"
#include "tests/unit/runtime/gpu_arrays.h"
#include "tests/unit/runtime/sort_fixture.h"

static Keys upload_keys(Device *device, Keys keys, int32_t rows)
{
    for (int key = 0; key < keys.count; key++)
        keys.keys[key].values = upload_array(device, keys.keys[key].values, rows);
    return keys;
}

static void check_and_free(const Gpu *gpu, Keys keys, int32_t rows)
{
    Device *device = gpu->device;
    int32_t *expected = plain_order(&keys, rows, gpu->memory);
    int32_t *actual = memory_allocate(gpu->memory, (size_t)rows * sizeof *actual);
    Keys uploaded = upload_keys(device, keys, rows);
    const int32_t wanted[] = {0, 1, rows / 17, rows / 3, rows + 1};
    for (size_t number = 0; number < COUNT_OF(wanted); number++) {
        size_t bytes = (size_t)MIN(wanted[number], rows) * sizeof *actual;
        int32_t *order = gpu_sort_rows(device, uploaded.keys, keys.count, rows, wanted[number]);
        device_download(device, actual, order, bytes);
        device_free(device, order);
        expect_success(device);
        if (memcmp(actual, expected, bytes) != 0)
            fail_msg("the first %d of %d rows are out of order", wanted[number], rows);
    }
    for (int key = 0; key < keys.count; key++) {
        device_free(device, uploaded.keys[key].values.data);
        memory_free(gpu->memory, keys.keys[key].values.data);
    }
    memory_free(gpu->memory, actual);
    memory_free(gpu->memory, expected);
}

static void keys_of_every_shape_sort_stably(void **state)
{
    const Gpu *gpu = *state;
    const int32_t sizes[] = {0, 1, 3, 300, MERGE_TILE_ITEMS, MERGE_TILE_ITEMS + 1, 9001};
    uint64_t seed = 1;
    for (size_t shape = 0; shape < COUNT_OF(key_shapes); shape++)
        for (size_t size = 0; size < COUNT_OF(sizes); size++)
            check_and_free(gpu, random_keys(key_shapes[shape], sizes[size], gpu->memory, &seed),
                           sizes[size]);
}

static Keys integer_key(const Gpu *gpu, int32_t rows, int64_t (*key)(int32_t row))
{
    int64_t *values = memory_allocate(gpu->memory, (size_t)rows * sizeof *values);
    for (int32_t row = 0; row < rows; row++)
        values[row] = key(row);
    return (Keys){{{{MACHINE_I64, values}, false}}, 1};
}

static int64_t ordinal(int32_t row)
{
    return (int64_t)row * 7919 % 50021 * 12;
}

static int64_t falling_with_extremes(int32_t row)
{
    return row == 7 ? INT64_MAX : row == 8 ? INT64_MIN : -row / 3;
}

static int64_t hot(int32_t row)
{
    return row % 100 == 0 ? row : 5;
}

/* Blocks take several tiles each, and selecting takes several digits or meets many ties. */
static void many_rows_sort(void **state)
{
    enum { ROWS = 120000 };
    check_and_free(*state, integer_key(*state, ROWS, ordinal), ROWS);
    check_and_free(*state, integer_key(*state, ROWS, hot), ROWS);
    check_and_free(*state, integer_key(*state, ROWS / 4, falling_with_extremes), ROWS / 4);
}

/* One short text keeps the others' long prefix from being skipped. */
static void texts_with_long_prefixes_sort(void **state)
{
    enum { ROWS = 5000, LENGTH = 700 };
    const Gpu *gpu = *state;
    for (int64_t shortest = 1; shortest <= LENGTH; shortest += LENGTH - 1) {
        Text *texts = memory_allocate(gpu->memory, ROWS * (sizeof(Text) + LENGTH));
        char *bytes = memset(texts + ROWS, 'x', ROWS * LENGTH);
        for (int32_t row = 0; row < ROWS; row++, bytes += LENGTH) {
            bytes[LENGTH - 1 - row % 3] = (char)(row * 37);
            texts[row] = (Text){bytes, row == 77 ? shortest : LENGTH};
        }
        check_and_free(gpu, (Keys){{{{MACHINE_TEXT, texts}, true}}, 1}, ROWS);
    }
}

static void the_last_of_many_keys_decides(void **state)
{
    enum { KEYS = 40 };
    Device *device = ((Gpu *)*state)->device;
    Array equal = upload_array(device, (Array){MACHINE_I8, (int8_t[]){1, 1, 1}}, 3);
    Array last = upload_array(device, (Array){MACHINE_I8, (int8_t[]){2, 3, 1}}, 3);
    SortKey keys[KEYS];
    for (int key = 0; key < KEYS; key++)
        keys[key] = (SortKey){key < KEYS - 1 ? equal : last, true};
    int32_t actual[3], *order = gpu_sort_rows(device, keys, KEYS, 3, 3);
    device_download(device, actual, order, sizeof actual);
    expect_success(device);
    assert_memory_equal(actual, ((int32_t[]){1, 0, 2}), sizeof actual);
    device_free(device, order);
    device_free(device, last.data);
    device_free(device, equal.data);
}

enum { FAILING_ROWS = 5000 };

static void sort_in_every_way(Device *device, void *context)
{
    const Keys *keys = context;
    device_free(device, gpu_sort_rows(device, keys->keys, 1, FAILING_ROWS, 5));
    device_free(device, gpu_sort_rows(device, keys->keys, 1, FAILING_ROWS, FAILING_ROWS));
    device_free(device, gpu_sort_rows(device, keys->keys, 2, FAILING_ROWS, FAILING_ROWS));
}

static void sorts_fail_cleanly_without_memory(void **state)
{
    const Gpu *gpu = *state;
    const Shape shapes[] = {{MACHINE_I16, 16, 0, false}, {MACHINE_TEXT, 90, 0, false}, {0}};
    Keys keys = random_keys(shapes, FAILING_ROWS, gpu->memory, &(uint64_t){1});
    Keys uploaded = upload_keys(gpu->device, keys, FAILING_ROWS);
    expect_clean_gpu_failures(gpu->device, sort_in_every_way, &uploaded);
    for (int key = 0; key < keys.count; key++) {
        device_free(gpu->device, uploaded.keys[key].values.data);
        memory_free(gpu->memory, keys.keys[key].values.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_GPU(keys_of_every_shape_sort_stably),         ON_GPU(many_rows_sort),
        ON_GPU(texts_with_long_prefixes_sort),           ON_GPU(the_last_of_many_keys_decides),
        ON_SMALL_GPU(sorts_fail_cleanly_without_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
