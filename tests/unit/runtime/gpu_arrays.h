/* A device for each test, and a way to put arrays on it. */
#pragma once

#include "runtime/cuda/algorithms.h"
#include "tests/unit/runtime/cuda_fixture.h"
#include "tests/unit/runtime/storage_fixture.h"

typedef struct {
    Cuda *cuda;
    Device *device;
    MemoryPool *memory;
} Gpu;

static inline int open_gpu_within(void **state, size_t memory_limit)
{
    Error error;
    Gpu *gpu = *state = calloc(1, sizeof *gpu);
    gpu->memory = memory_pool_create(0);
    gpu->cuda = open_with_toolchain(true, &error);
    gpu->device = gpu->cuda ? device_open(gpu->cuda, 0, memory_limit, &error) : NULL;
    if (!gpu->device)
        print_error("%s\n", error.message);
    return gpu->device ? 0 : -1;
}

static inline int open_gpu(void **state)
{
    return open_gpu_within(state, 0);
}

static inline int open_small_gpu(void **state)
{
    return open_gpu_within(state, 4 << 20);
}

/* Fails the test if it left anything on the device. */
static inline int close_gpu(void **state)
{
    Gpu *gpu = *state;
    size_t leaked = device_memory_in_use(gpu->device);
    device_close(gpu->device);
    cuda_close(gpu->cuda);
    memory_pool_destroy(gpu->memory);
    free(gpu);
    return leaked == 0 ? 0 : -1;
}

#define ON_GPU(test) cmocka_unit_test_setup_teardown(test, open_gpu, close_gpu)
#define ON_SMALL_GPU(test) cmocka_unit_test_setup_teardown(test, open_small_gpu, close_gpu)

static inline void expect_success(Device *device)
{
    Error error;
    if (!device_succeeded(device, "testing", &error))
        fail_msg("%s", error.message);
}

/* Makes one block. The bytes of texts follow their views with no gaps, so that
 * they start at every alignment. */
static inline Array upload_array(Device *device, Array array, int64_t rows)
{
    const Text *texts = array.data;
    int64_t text_count = array.type == MACHINE_TEXT ? rows : 0;
    size_t used = (size_t)rows * machine_size(array.type), bytes = used;
    for (int64_t row = 0; row < text_count; row++)
        bytes += (size_t)texts[row].length;
    char *block = device_allocate(device, bytes), *image = malloc(bytes + 1);
    assert_non_null(block);
    memcpy(image, array.data, used);
    for (int64_t row = 0; row < text_count; row++) {
        ((Text *)image)[row].bytes = block + used;
        memcpy(image + used, texts[row].bytes, (size_t)texts[row].length);
        used += (size_t)texts[row].length;
    }
    device_upload(device, block, image, bytes);
    free(image);
    return (Array){array.type, block};
}

/* Runs `work` with more and more room, until it succeeds. Each failure must be for
 * want of memory, and must leave nothing behind. */
static inline void expect_clean_gpu_failures(Device *device, void (*work)(Device *, void *),
                                             void *context)
{
    size_t held = device_memory_in_use(device), spare = device_memory_limit(device) - held;
    for (size_t room = 1024;; room += room / 3) {
        assert_true(room < spare);
        void *ballast = device_allocate(device, spare - room);
        expect_success(device);
        work(device, context);
        device_free(device, ballast);
        assert_int_equal(device_memory_in_use(device), held);
        Error error;
        if (device_succeeded(device, "working", &error)) {
            assert_true(room > 1024);
            return;
        }
        expect_error(&error, ERROR_MEMORY, "working");
    }
}
