/* Prefix sums on the GPU, against a running total. */

#include "tests/unit/runtime/gpu_arrays.h"

static void check_sums(Device *device, int64_t count)
{
    size_t bytes = (size_t)(count + 2) * sizeof(int64_t);
    int64_t *values = malloc(bytes), *sums = malloc(bytes), total = 0;
    uint64_t seed = 1;
    for (int64_t place = 0; place < count + 2; place++)
        values[place] = (int64_t)next_random(&seed) >> 24;
    int64_t *on_device = upload_array(device, (Array){MACHINE_I64, values}, count + 2).data;
    gpu_prefix_sums(device, on_device, count);
    device_download(device, sums, on_device, bytes);
    expect_success(device);

    for (int64_t place = 0; place <= count; total += values[place++])
        assert_int_equal(sums[place], total);
    assert_int_equal(sums[count + 1], values[count + 1]);
    device_free(device, on_device);
    free(sums);
    free(values);
}

static void sums_are_right_on_either_side_of_every_tile(void **state)
{
    const int64_t counts[] = {0, 1, 3, 4, 5, 1023, 1024, 1025, 4096, 4097, 8192, 300001};
    for (size_t number = 0; number < COUNT_OF(counts); number++)
        check_sums(((Gpu *)*state)->device, counts[number]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_GPU(sums_are_right_on_either_side_of_every_tile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
