/* Correct kernels give right answers, and racy ones give wrong answers. */

#include "tests/stand_in/tests/fixture.h"

#include <pthread.h>
#include <stdlib.h>

static void every_thread_runs_once_in_a_shuffled_order(void **state)
{
    (void)state;
    enum { THREADS = 7 * 64 };
    int data[1 + THREADS] = {0}, seen[THREADS] = {0}, in_sequence = 0;
    OK(run_on(KERNEL(if (gridDim.x == 7) data[1 + atomicAdd(data, 1)] =
                         blockIdx.x * blockDim.x + threadIdx.x;),
              7, 64, data, sizeof data));
    assert_int_equal(data[0], THREADS);
    for (int index = 1; index <= THREADS; index++) {
        assert_int_equal(seen[data[index]]++, 0);
        in_sequence += data[index] == data[index - 1] + 1;
    }
    assert_in_range(in_sequence, 0, THREADS / 4);
}

static void warps_exchange_values(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(long long(*rows)[10]) {
        int self = threadIdx.x;
        long long *row = rows[self];
        row[0] = __shfl_sync(~0U, self, -1);
        row[1] = __shfl_up_sync(~0U, self, 3);
        row[2] = __shfl_down_sync(~0U, (long long)self << 32, 3);
        row[3] = __shfl_xor_sync(~0U, self + 0.5, 5) * 2;
        row[4] = __shfl_sync(~0U, self, 1, 8);
        row[5] = __ballot_sync(~0U, self % 4 == 0);
        row[6] = __any_sync(~0U, self == 40);
        row[7] = __all_sync(~0U, self != 40);
        row[8] = __match_any_sync(~0U, self / 8);
        row[9] = __syncthreads_or(self == 40) + 2 * __syncthreads_or(0);
    });
    int64_t rows[64][10] = {0};
    OK(run_on(text, 1, 64, rows, sizeof rows));
    for (int64_t self = 0; self < 64; self++) {
        int64_t lane = self % 32;
        int64_t expected[] = {
            self | 31,
            lane < 3 ? self : self - 3,
            (lane > 28 ? self : self + 3) << 32,
            2 * (self ^ 5) + 1,
            self / 8 * 8 + 1,
            0x11111111,
            self >= 32,
            self < 32,
            INT64_C(0xFF) << lane / 8 * 8,
            1,
        };
        assert_memory_equal(rows[self], expected, sizeof expected);
    }
}

static void intrinsics_match_their_definitions(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(long long *data) {
        __int128 wide = (__int128)(data[0] + 3) << 80;
        long long results[] = {
            __popcll(~0ULL),
            __ffs(0),
            __ffsll(1LL << 40),
            __clz(0),
            __clzll(1),
            __brev(1),
            __umulhi(1U << 31, 6),
            (long long)__umul64hi(1ULL << 63, 6),
            __byte_perm(0x33221100, 0x77665544, 0x7140),
            __funnelshift_r(0x10, 1, 36),
            min(-1, 2U),
            max(-1, 2),
            (long long)(wide / (wide / 3)),
            (long long)fmod(floor(sqrt((double)(wide / 3))), 1000),
            __ldg(&"abc"[1]),
        };
        __syncwarp();
        memcpy(data, results, sizeof results);
    });
    const int64_t expected[] = {64,         0,          41, 32, 63, 0x80000000, 3,  3,
                                0x77114400, 0x10000001, 2,  2,  3,  776,        'b'};
    int64_t data[sizeof expected / sizeof *expected] = {0};
    OK(run_on(text, 1, 32, data, sizeof data));
    assert_memory_equal(data, expected, sizeof expected);
}

static void vectors_are_copied_whole(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(uint4 * data) {
        __shared__ uint4 held[2];
        if (threadIdx.x == 0) {
            held[0] = __ldg(data);
            held[1] = {held[0].w, held[0].z, held[0].y, sizeof held};
            data[1] = held[1];
        }
    });
    int data[8] = {1, 2, 3, 4}, expected[] = {1, 2, 3, 4, 4, 3, 2, 32};
    OK(run_on(text, 1, 32, data, sizeof data));
    assert_memory_equal(data, expected, sizeof expected);
}

static void atomics_combine(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(int *data) {
        int self = threadIdx.x;
        atomicSub(&data[0], self);
        atomicMin(&data[1], 5 - self);
        atomicMax(&data[2], self);
        atomicOr(&data[3], 1 << self % 8);
        atomicAnd(&data[4], ~(1 << self % 8));
    });
    int data[] = {0, 0, 0, 0, 0xFFF}, expected[] = {-2016, -58, 63, 0xFF, 0xF00};
    OK(run_on(text, 1, 64, data, sizeof data));
    assert_memory_equal(data, expected, sizeof expected);
}

/* How many of 256 threads read what the thread opposite wrote. */
static int count_mirrored(int with_barrier)
{
    const char *text = CUDA(extern "C" __global__ void run(int *data) {
        __shared__ unsigned written[256];
        written[threadIdx.x] = threadIdx.x;
        if (data[0])
            __syncthreads();
        atomicAdd(&data[1], written[255 - threadIdx.x] == 255 - threadIdx.x);
    });
    int data[] = {with_barrier, 0};
    OK(run_on(text, 1, 256, data, sizeof data));
    return data[1];
}

static void a_missing_barrier_shows(void **state)
{
    (void)state;
    assert_int_equal(count_mirrored(1), 256);
    assert_in_range(count_mirrored(0), 0, 200);
}

static void a_lock_excludes_and_races_show(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(int *data) {
        while (atomicCAS(&data[0], 0, 1) != 0)
            __nanosleep(8);
        __threadfence();
        data[1]++;
        __threadfence();
        atomicExch(&data[0], 0);
        data[2]++;
        int seen = data[3];
        atomicCAS(&data[3], seen, seen + 1);
    });
    int data[4] = {0};
    OK(run_on(text, 8, 256, data, sizeof data));
    assert_int_equal(data[1], 2048);
    assert_in_range(data[2], 1, 2047);
    assert_in_range(data[3], 1, 2047);
}

static void shared_memory_starts_as_garbage_in_each_block(void **state)
{
    (void)state;
    const char *text = CUDA(extern "C" __global__ void run(int *data) {
        __shared__ int word;
        atomicAdd(data, word == 0);
        __syncthreads();
        word = 0;
    });
    int zeros = 0;
    OK(run_on(text, 4, 32, &zeros, sizeof zeros));
    assert_int_equal(zeros, 0);
}

static void parameters_come_by_value_or_by_reference(void **state)
{
    (void)state;
    struct {
        int *result;
        int values[1022];
    } large = {.values[1021] = 7};
    OK(cuMemHostAlloc((void **)&large.result, sizeof(int), 0));
    OK(run("/* __global__ void comment(int) */ const char *const literal = \"__global__ (\";\n"
           "struct Large { int *result; int values[1022]; };\n"
           "extern \"C\" __global__ void __launch_bounds__((16 + 16), 2)\n"
           "run(const __grid_constant__ Large large) { *large.result = large.values[1021]; }",
           1, 32, &large));
    assert_int_equal(*large.result, 7);
    OK(run(CUDA(extern "C" __global__ void run(int &result) { result = 9; }), 1, 32,
           &large.result));
    assert_int_equal(*large.result, 9);
    OK(cuMemFreeHost(large.result));
}

static void *count_threads(void *count)
{
    use_device(0);
    run_on(KERNEL(atomicAdd(data, 1);), 3, 64, count, sizeof(int));
    cuDevicePrimaryCtxRelease_v2(0);
    return NULL;
}

static void host_threads_compile_and_launch_at_once(void **state)
{
    (void)state;
    pthread_t threads[4];
    int counts[4] = {0};
    for (int index = 0; index < 4; index++)
        OK(pthread_create(&threads[index], NULL, count_threads, &counts[index]));
    for (int index = 0; index < 4; index++) {
        OK(pthread_join(threads[index], NULL));
        assert_int_equal(counts[index], 192);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_thread_runs_once_in_a_shuffled_order),
        TEST(warps_exchange_values),
        TEST(intrinsics_match_their_definitions),
        TEST(vectors_are_copied_whole),
        TEST(atomics_combine),
        TEST(a_missing_barrier_shows),
        TEST(a_lock_excludes_and_races_show),
        TEST(shared_memory_starts_as_garbage_in_each_block),
        TEST(parameters_come_by_value_or_by_reference),
        TEST(host_threads_compile_and_launch_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
