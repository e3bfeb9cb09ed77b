/* Every sort is checked against the C library's, with a plain comparison. */

#include "runtime/cpu/sort.h"

#include "tests/unit/runtime/storage_fixture.h"

enum { TEXT_BYTES = 100, KEY_LIMIT = 6 };

/* Integers have `bits` random bits, with the sign among them. Texts have a
 * shared prefix of `prefix` bytes, and then up to `bits` from a tiny alphabet. */
typedef struct {
    MachineType type;
    int bits, prefix;
    bool descending;
} Shape;

typedef struct {
    SortKey keys[KEY_LIMIT];
    int count;
} Keys;

static Text random_text(Shape shape, char *bytes, uint64_t *seed)
{
    int64_t length = shape.prefix + (int64_t)(next_random(seed) % (uint64_t)(shape.bits + 1));
    for (int64_t index = 0; index < length; index++) {
        bool varies = index >= shape.prefix && (shape.bits < 20 || next_random(seed) % 90 == 0);
        bytes[index] = "\0a\xC3"[varies ? next_random(seed) % 3 : 1];
    }
    return (Text){bytes, length};
}

static SortKey random_key(Shape shape, int32_t rows, MemoryPool *memory, uint64_t *seed)
{
    void *data = memory_allocate(memory, (size_t)rows * (sizeof(Text) + TEXT_BYTES));
    char *bytes = (char *)data + (size_t)rows * sizeof(Text);
    for (int32_t row = 0; row < rows; row++, bytes += TEXT_BYTES) {
        Scalar value = {.integer = (Int128)((Uint128)next_random(seed) << 64)};
        if (shape.type == MACHINE_TEXT)
            value.text = random_text(shape, bytes, seed);
        else
            value.integer =
                shape.bits ? (value.integer | next_random(seed)) >> (128 - shape.bits) : 5;
        if (shape.type == MACHINE_I1)
            value.integer &= 1;
        machine_set(shape.type, data, row, value);
    }
    return (SortKey){{shape.type, data}, shape.descending};
}

static int compare_scalars(MachineType type, Scalar left, Scalar right)
{
    if (type != MACHINE_TEXT)
        return (left.integer > right.integer) - (left.integer < right.integer);
    int order =
        memcmp(left.text.bytes, right.text.bytes, (size_t)MIN(left.text.length, right.text.length));
    return order ? order : (int)(left.text.length - right.text.length);
}

static int compare_plainly(const void *first, const void *second, void *context)
{
    const Keys *keys = context;
    int32_t left = *(const int32_t *)first, right = *(const int32_t *)second;
    for (int index = 0; index < keys->count; index++) {
        Array values = keys->keys[index].values;
        int order = compare_scalars(values.type, machine_get(values.type, values.data, left),
                                    machine_get(values.type, values.data, right));
        if (order)
            return keys->keys[index].descending ? -order : order;
    }
    return left - right;
}

static void check_and_free(Keys *keys, int32_t rows, const Resources *resources)
{
    int32_t *expected = memory_allocate(resources->memory, (size_t)rows * sizeof *expected);
    for (int32_t row = 0; row < rows; row++)
        expected[row] = row;
    qsort_r(expected, (size_t)rows, sizeof *expected, compare_plainly, keys);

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

static void keys_of_every_shape_sort_stably(void **state)
{
    static const Shape cases[][KEY_LIMIT] = {
        {{MACHINE_VOID, 0, 0, false}},
        {{MACHINE_I32, 0, 0, false}},
        {{MACHINE_I8, 8, 0, true}},
        {{MACHINE_I64, 64, 0, false}},
        {{MACHINE_I128, 128, 0, true}},
        {{MACHINE_I1, 1, 0, true}, {MACHINE_I16, 3, 0, false}, {MACHINE_I24, 24, 0, true}},
        {{MACHINE_I128, 2, 0, false}, {MACHINE_I64, 0, 0, true}, {MACHINE_I128, 100, 0, false}},
        {{MACHINE_TEXT, 0, 0, false}, {MACHINE_TEXT, 0, 9, false}, {MACHINE_I32, 32, 0, false}},
        {{MACHINE_TEXT, 3, 0, false}, {MACHINE_I32, 5, 0, true}},
        {{MACHINE_I8, 3, 0, false}, {MACHINE_TEXT, 12, 11, true}},
        {{MACHINE_TEXT, 30, 0, true}, {MACHINE_TEXT, 30, 2, false}, {MACHINE_I128, 128, 0, true}},
        {{MACHINE_TEXT, 90, 5, false}, {MACHINE_I8, 2, 0, true}},
    };
    const Resources *resources = *state;
    const int32_t sizes[] = {0, 1, 24, 25, 300, resources->smallest_capacities ? 3000 : 20000};
    uint64_t seed = 1;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        for (size_t size = 0; size < COUNT_OF(sizes); size++) {
            Keys keys = {0};
            for (const Shape *shape = cases[index]; shape->type != MACHINE_VOID; shape++)
                keys.keys[keys.count++] = random_key(*shape, sizes[size], resources->memory, &seed);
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

    atomic_bool cancelled = true;
    resources.cancelled = &cancelled;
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
        IN_EACH_SETTING(falling_keys_with_an_outlier_sort),
        IN_EACH_SETTING(failures_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
