#include "runtime/memory.h"

#include "tests/unit/runtime/storage_fixture.h"

#define MEGABYTE ((size_t)1 << 20)

static const size_t sizes[] = {0,     1,           256,          257,          5000,
                               70000, MEGABYTE,    MEGABYTE + 1, 2 * MEGABYTE, 9 * MEGABYTE,
                               300,   5 * MEGABYTE};

static void expect_filled(const char *block, size_t bytes, char value)
{
    assert_true(bytes == 0 || (block[0] == value && memcmp(block, block + 1, bytes - 1) == 0));
}

static void blocks_are_aligned_and_zeroed_on_request(void **state)
{
    MemoryPool *pool = ((Resources *)*state)->memory;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        char *block = memory_allocate(pool, sizes[index]);
        assert_int_equal((uintptr_t)block % 64, 0);
        assert_true(memory_in_use(pool) >= sizes[index] + OVERREAD_BYTES);
        memset(block, 7, sizes[index] + OVERREAD_BYTES);
        memory_free(pool, block);

        block = memory_allocate_zeroed(pool, sizes[index]);
        expect_filled(block, sizes[index], 0);
        memory_free(pool, block);
    }
}

static void resizing_keeps_the_contents(void **state)
{
    MemoryPool *pool = ((Resources *)*state)->memory;
    for (size_t from = 0; from < COUNT_OF(sizes); from++) {
        for (size_t to = 0; to < COUNT_OF(sizes); to++) {
            if (to % 3 == 0)
                memory_trim(pool);
            char *block = memory_resize(pool, NULL, sizes[from]);
            memset(block, (char)to, sizes[from]);
            block = memory_resize(pool, block, sizes[to]);
            expect_filled(block, MIN(sizes[from], sizes[to]), (char)to);
            memset(block, -1, sizes[to] + OVERREAD_BYTES);
            memory_free(pool, block);
        }
    }
}

static void kept_pages_split_and_join(void **state)
{
    MemoryPool *pool = ((Resources *)*state)->memory;
    memory_free(pool, memory_allocate(pool, 39 * MEGABYTE));
    assert_int_equal(memory_kept(pool), 40 * MEGABYTE);

    void *first = memory_allocate(pool, 3 * MEGABYTE);
    void *second = memory_allocate(pool, 3 * MEGABYTE);
    assert_ptr_equal(memory_resize(pool, second, 19 * MEGABYTE), second);
    assert_int_equal(memory_kept(pool), 16 * MEGABYTE);
    memory_free(pool, first);
    memory_free(pool, second);

    first = memory_allocate(pool, 39 * MEGABYTE);
    assert_int_equal(memory_kept(pool), 0);
    assert_int_equal(memory_peak(pool), 40 * MEGABYTE);
    memory_free(pool, first);
}

static void small_blocks_are_reused(void **state)
{
    MemoryPool *pool = ((Resources *)*state)->memory;
    void *block = memory_allocate(pool, 65536);
    memory_free(pool, block);
    assert_ptr_equal(memory_allocate(pool, 60000), block);
    memory_free(pool, block);
    memory_trim(pool);
    assert_int_equal(memory_kept(pool), 0);
}

static void a_fitted_block_has_no_spare_pages_and_can_grow(void **state)
{
    MemoryPool *pool = ((Resources *)*state)->memory;
    char *block = memory_allocate(pool, 9 * MEGABYTE);
    memset(block, 3, 9 * MEGABYTE);
    block = memory_fit(pool, block, 5 * MEGABYTE);
    assert_in_range(memory_in_use(pool), 5 * MEGABYTE, 5 * MEGABYTE + 70000);
    block = memory_resize(pool, block, 7 * MEGABYTE);
    expect_filled(block, 5 * MEGABYTE, 3);
    memory_free(pool, memory_fit(pool, block, 3 * MEGABYTE));
}

static void the_limit_holds_and_kept_memory_gives_way(void **state)
{
    (void)state;
    MemoryPool *pool = memory_pool_create(20 * MEGABYTE);
    memory_free(pool, memory_allocate(pool, 7 * MEGABYTE));
    assert_int_equal(memory_kept(pool), 8 * MEGABYTE);
    char *block = memory_allocate(pool, 15 * MEGABYTE);
    assert_int_equal(memory_kept(pool), 0);

    block[0] = 5;
    assert_null(memory_allocate(pool, 5 * MEGABYTE));
    assert_null(memory_allocate(pool, SIZE_MAX));
    assert_null(memory_resize(pool, block, 20 * MEGABYTE));
    assert_null(memory_resize(pool, block, SIZE_MAX));
    assert_int_equal(block[0], 5);
    assert_int_equal(memory_in_use(pool), 16 * MEGABYTE);

    memory_free(pool, block);
    assert_int_equal(memory_kept(pool), 0);
    Error error;
    assert_false(memory_error(pool, &error, "sorting"));
    expect_error(&error, ERROR_MEMORY, "out of memory while sorting: the limit is 20.97 MB");
    memory_pool_destroy(pool);
}

static bool churn(void *pool, int worker, int64_t task)
{
    (void)worker;
    uint64_t seed = (uint64_t)task;
    int64_t *blocks[8] = {0};
    bool intact = true;
    for (int step = 0; step < 100; step++) {
        int64_t **block = &blocks[next_random(&seed) % COUNT_OF(blocks)];
        intact = intact && (!*block || **block == task);
        *block = memory_resize(pool, *block, 8 + sizes[next_random(&seed) % COUNT_OF(sizes)]);
        **block = task;
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++)
        memory_free(pool, blocks[index]);
    return intact;
}

static void threads_share_the_pool(void **state)
{
    Resources *resources = *state;
    assert_true(parallel_for(resources->threads, 16, churn, resources->memory));
}

static void a_shared_block_outlives_its_owner_and_its_pool(void **state)
{
    (void)state;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        MemoryPool *pool = memory_pool_create(0);
        char *block = memory_allocate(pool, sizes[index]);
        memset(block, 7, sizes[index]);
        memory_share(block);
        memory_free(pool, block);
        assert_true(memory_in_use(pool) > sizes[index]);
        assert_int_equal(memory_kept(pool), 0);
        memory_pool_destroy(pool);

        char *later = memory_allocate_shared(pool, sizes[index]);
        memset(later, 8, sizes[index]);
        expect_filled(block, sizes[index], 7);
        memory_unshare(block);
        assert_int_equal(memory_kept(pool), 0);
        memory_unshare(later);
    }
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start_threaded, finish_resources)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(blocks_are_aligned_and_zeroed_on_request),
        TEST(resizing_keeps_the_contents),
        TEST(kept_pages_split_and_join),
        TEST(small_blocks_are_reused),
        TEST(a_fitted_block_has_no_spare_pages_and_can_grow),
        TEST(the_limit_holds_and_kept_memory_gives_way),
        TEST(a_shared_block_outlives_its_owner_and_its_pool),
        TEST(threads_share_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
