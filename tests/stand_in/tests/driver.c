/* Host code that would be wrong with a GPU fails, or gets a wrong answer. */

#include "tests/stand_in/tests/fixture.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ASSERT_FAILS(call, expected, words)  \
    do {                                     \
        overhear();                          \
        int outcome = call;                  \
        assert_heard(words);                 \
        assert_int_equal(outcome, expected); \
    } while (0)

static const char write_one[] = KERNEL(*data = 1;);

static CUdeviceptr allocate_filled(unsigned char byte)
{
    CUdeviceptr block;
    OK(cuMemAlloc_v2(&block, 4));
    OK(cuMemsetD8Async(block, byte, 4, NULL));
    OK(cuCtxSynchronize());
    return block;
}

static unsigned char first_byte(CUdeviceptr address, CUstream stream)
{
    unsigned char byte;
    OK(cuMemcpyDtoHAsync_v2(&byte, address, 1, stream));
    return byte;
}

static CUstream new_stream(void)
{
    CUstream stream;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void order(CUstream earlier, CUstream later)
{
    CUevent event;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    OK(cuEventRecord(event, earlier));
    OK(cuStreamWaitEvent(later, event, 0));
    OK(cuEventDestroy_v2(event));
}

/* The status, as waitpid gives it, of a process that does this. */
static int status_of(void (*action)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, SIG_DFL);
        action();
        _Exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void settings_describe_the_machine(void **state)
{
    (void)state;
    int number;
    OK(cuDeviceGetCount(&number));
    assert_int_equal(number, 2);
    assert_int_equal(cuDeviceGet(&number, 2), CUDA_ERROR_INVALID_DEVICE);
    setenv("TQP_STAND_IN_DRIVER_VERSION", "11080", 1);
    OK(cuDriverGetVersion(&number));
    assert_int_equal(number, 11080);
    setenv("TQP_STAND_IN_DEVICES", "0", 1);
    const char *name;
    OK(cuGetErrorName(cuInit(0), &name));
    assert_string_equal(name, "CUDA_ERROR_NO_DEVICE");
    setenv("TQP_STAND_IN_DEVICES", "2", 1);
    OK(cuInit(0));
}

static void memory_is_limited_and_starts_as_garbage(void **state)
{
    (void)state;
    CUdeviceptr all, more;
    OK(cuMemAlloc_v2(&all, DEVICE_BYTES));
    assert_int_equal(cuMemAlloc_v2(&more, 1), CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_not_equal(first_byte(all, NULL), 0);
    assert_int_not_equal(first_byte(all + DEVICE_BYTES - 1, NULL), 0);
    ASSERT_FAILS(cuMemsetD8Async(all + 1, 0, DEVICE_BYTES, NULL), CUDA_ERROR_INVALID_VALUE,
                 "past the end");
    OK(cuMemFree_v2(all));
    ASSERT_FAILS(cuMemFree_v2(all), CUDA_ERROR_INVALID_VALUE, "not allocated");
    OK(cuMemFree_v2(allocate_filled(0)));
}

static void read_device_memory(void)
{
    (void)*(volatile char *)(uintptr_t)allocate_filled(1); /* NOLINT(performance-no-int-to-ptr) */
}

static void the_host_cannot_touch_device_memory(void **state)
{
    (void)state;
    assert_int_equal(WTERMSIG(status_of(read_device_memory)), SIGSEGV);
}

static void a_kernel_cannot_touch_freed_memory(void **state)
{
    (void)state;
    CUdeviceptr block = allocate_filled(0);
    OK(run(write_one, 1, 32, &block));
    OK(cuMemFree_v2(block));
    ASSERT_FAILS(run(write_one, 1, 32, &block), CUDA_ERROR_ILLEGAL_ADDRESS, "has been freed");
}

static void a_kernel_touches_host_memory_only_while_it_is_mapped(void **state)
{
    (void)state;
    int host = 0;
    CUdeviceptr address;
    OK(cuMemHostRegister_v2(&host, sizeof host, CU_MEMHOSTREGISTER_DEVICEMAP));
    assert_int_equal(cuMemHostRegister_v2(&host, 1, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    OK(cuMemHostGetDevicePointer_v2(&address, &host, 0));
    OK(run(write_one, 1, 32, &address));
    assert_int_equal(host, 1);
    OK(cuMemHostUnregister(&host));
    ASSERT_FAILS(run(write_one, 1, 32, &address), CUDA_ERROR_ILLEGAL_ADDRESS, "nor mapped");
}

static void registered_memory_needs_its_device_address(void **state)
{
    (void)state;
    int host = 0, *address = &host;
    OK(cuMemHostRegister_v2(&host, sizeof host, CU_MEMHOSTREGISTER_DEVICEMAP));
    ASSERT_FAILS(run(write_one, 1, 32, &address), CUDA_ERROR_ILLEGAL_ADDRESS, "never asked for");
}

static void devices_share_nothing_but_peer_copies(void **state)
{
    (void)state;
    CUcontext first;
    OK(cuCtxGetCurrent(&first));
    CUdeviceptr theirs = allocate_filled(7);
    CUstream their_stream = new_stream();
    CUcontext second = use_device(1);
    CUdeviceptr ours = allocate_filled(0);
    ASSERT_FAILS(cuMemcpyPeerAsync(ours, second, theirs, first, 4, NULL),
                 CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "through the host");
    OK(cuCtxEnablePeerAccess(first, 0));
    OK(cuMemcpyPeerAsync(ours, second, theirs, first, 4, NULL));
    assert_int_equal(first_byte(ours, NULL), 7);
    ASSERT_FAILS(cuMemcpyDtoDAsync_v2(ours, theirs, 4, NULL), CUDA_ERROR_INVALID_VALUE,
                 "another device");
    ASSERT_FAILS(cuStreamSynchronize(their_stream), CUDA_ERROR_INVALID_HANDLE,
                 "a stream of device 0 is used with device 1");
    ASSERT_FAILS(run(write_one, 1, 32, &theirs), CUDA_ERROR_ILLEGAL_ADDRESS, "another device");
    OK(cuDevicePrimaryCtxRelease_v2(1));
    ASSERT_FAILS(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED, "has been released");
    OK(cuCtxSetCurrent(NULL));
    ASSERT_FAILS(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT, "no current context");
    OK(cuCtxSetCurrent(first));
    OK(cuMemFree_v2(theirs));
    OK(cuStreamDestroy_v2(their_stream));
}

static void a_pinned_buffer_is_read_late_and_a_pageable_one_at_once(void **state)
{
    (void)state;
    CUdeviceptr block = allocate_filled(0);
    unsigned char pageable = 1, *pinned;
    OK(cuMemHostAlloc((void **)&pinned, 1, 0));
    *pinned = 1;
    OK(cuMemcpyHtoDAsync_v2(block, &pageable, 1, NULL));
    OK(cuMemcpyHtoDAsync_v2(block + 1, pinned, 1, NULL));
    pageable = *pinned = 2;
    assert_int_equal(first_byte(block, NULL), 1);
    assert_int_equal(first_byte(block + 1, NULL), 2);
    OK(cuMemcpyDtoHAsync_v2(pinned, block, 1, NULL));
    assert_int_equal(*pinned, 2);
    OK(cuStreamSynchronize(NULL));
    assert_int_equal(*pinned, 1);
    OK(cuMemFreeHost(pinned));
    OK(cuMemFree_v2(block));
}

static void reading_without_a_wait_shows(void **state)
{
    (void)state;
    CUdeviceptr block = allocate_filled(0);
    CUstream writer = new_stream(), reader = new_stream();
    OK(cuMemsetD8Async(block, 1, 4, writer));
    assert_int_equal(first_byte(block, reader), 0);
    order(writer, reader);
    assert_int_equal(first_byte(block, reader), 1);
    OK(cuStreamDestroy_v2(writer));
    OK(cuStreamDestroy_v2(reader));
    OK(cuMemFree_v2(block));
}

/* Passes 20 values through one buffer, and counts those that are overwritten on the way. */
static int count_overwritten(int writer_waits)
{
    CUdeviceptr buffer = allocate_filled(0), result = allocate_filled(0);
    CUstream writer = new_stream(), reader = new_stream();
    int overwritten = 0;
    for (int round = 0; round < 20; round++) {
        OK(cuMemsetD8Async(buffer, 1, 4, writer));
        order(writer, reader);
        OK(cuMemcpyDtoDAsync_v2(result, buffer, 4, reader));
        if (writer_waits)
            order(reader, writer);
        OK(cuMemsetD8Async(buffer, 2, 4, writer));
        overwritten += first_byte(result, reader) != 1;
    }
    OK(cuStreamDestroy_v2(writer));
    OK(cuStreamDestroy_v2(reader));
    OK(cuMemFree_v2(buffer));
    OK(cuMemFree_v2(result));
    return overwritten;
}

static void overwriting_without_a_wait_shows(void **state)
{
    (void)state;
    assert_int_equal(count_overwritten(1), 0);
    assert_int_not_equal(count_overwritten(0), 0);
}

static void an_event_has_no_time_until_it_is_reached(void **state)
{
    (void)state;
    CUevent event;
    float milliseconds;
    OK(cuEventCreate(&event, 0));
    OK(cuEventRecord(event, NULL));
    assert_int_equal(cuEventElapsedTime(&milliseconds, event, event), CUDA_ERROR_NOT_READY);
    OK(cuEventSynchronize(event));
    OK(cuEventElapsedTime(&milliseconds, event, event));
    OK(cuEventDestroy_v2(event));
}

static void launches_are_checked(void **state)
{
    (void)state;
    int unused = 0;
    CUmodule module = load(CUDA(extern "C" __global__ void __launch_bounds__(64) run(int){}));
    ASSERT_FAILS(launch(module, 0, 32, NULL, &unused), CUDA_ERROR_INVALID_VALUE, "bad grid");
    ASSERT_FAILS(launch(module, 1, 96, NULL, &unused), CUDA_ERROR_INVALID_VALUE, "bad grid");
    OK(launch(module, 1, 64, NULL, &unused));
    ASSERT_FAILS(cuModuleUnload(module), CUDA_ERROR_LAUNCH_FAILED, "unloaded while in use");
}

static void an_image_is_kept_on_request_and_suits_one_architecture(void **state)
{
    (void)state;
    char folder[] = P_tmpdir "/kept-XXXXXX", pattern[64], log[1024];
    assert_non_null(mkdtemp(folder));
    setenv("TQP_STAND_IN_KEEP", folder, 1);
    char *image = compile(write_one, "-arch=sm_80", log);
    CUmodule module;
    ASSERT_FAILS(cuModuleLoadData(&module, image), CUDA_ERROR_NO_BINARY_FOR_GPU, "not for sm_90");
    free(image);
    glob_t kept;
    snprintf(pattern, sizeof pattern, "%s/*.cu", folder);
    OK(glob(pattern, 0, NULL, &kept));
    OK(unlink(kept.gl_pathv[0]));
    OK(rmdir(folder));
    globfree(&kept);
}

static void leak_one_of_each(void)
{
    static char host[8];
    load(write_one);
    new_stream();
    allocate_filled(0);
    cuMemHostRegister_v2(host, sizeof host, 0);
    cuDevicePrimaryCtxRelease_v2(0);
}

static void leaks_fail_the_process(void **state)
{
    (void)state;
    ASSERT_FAILS(status_of(leak_one_of_each), W_EXITCODE(EXIT_FAILURE, 0),
                 "stand-in: a stream of device 0 is leaked\n"
                 "stand-in: a module of device 0 is leaked\n"
                 "stand-in: a registration of device 0 is leaked\n"
                 "stand-in: an allocation of device 0 is leaked\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(settings_describe_the_machine),
        TEST(memory_is_limited_and_starts_as_garbage),
        TEST(the_host_cannot_touch_device_memory),
        TEST(a_kernel_cannot_touch_freed_memory),
        TEST(a_kernel_touches_host_memory_only_while_it_is_mapped),
        TEST(registered_memory_needs_its_device_address),
        TEST(devices_share_nothing_but_peer_copies),
        TEST(a_pinned_buffer_is_read_late_and_a_pageable_one_at_once),
        TEST(reading_without_a_wait_shows),
        TEST(overwriting_without_a_wait_shows),
        TEST(an_event_has_no_time_until_it_is_reached),
        TEST(launches_are_checked),
        TEST(an_image_is_kept_on_request_and_suits_one_architecture),
        TEST(leaks_fail_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
