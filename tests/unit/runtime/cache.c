#include "support/cache.h"

#include "runtime/threads.h"
#include "tests/unit/runtime/scratch_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKSUM_BYTES = 8 };

static Cache *open_cache(size_t limit)
{
    Cache *cache = cache_open(limit, &(Error){0});
    assert_non_null(cache);
    return cache;
}

/* These all fall in the first shard. */
static CacheKey key(int number)
{
    return (CacheKey){0, (uint64_t)number};
}

static Path entry_path(void **state, int number)
{
    char name[64];
    snprintf(name, sizeof name, "tqpc/00/%032x", (unsigned)number);
    return scratch_path(state, name);
}

static bool holds(const Cache *cache, int number, const char *text)
{
    size_t size = 0;
    char *bytes = cache_load(cache, key(number), &size);
    bool same = bytes && size == strlen(text) && strcmp(bytes, text) == 0;
    free(bytes);
    return same;
}

static void store(const Cache *cache, int number, const char *text)
{
    cache_store(cache, key(number), text, strlen(text));
}

static void keys_tell_parts_apart(void **state)
{
    (void)state;
    CacheKey first = cache_key((Text[]){{"ab", 2}, {"c", 1}}, 2);
    assert_int_equal(first.low, cache_key((Text[]){{"abc", 2}, {"c", 1}}, 2).low);
    assert_int_not_equal(first.low, cache_key((Text[]){{"a", 1}, {"bc", 2}}, 2).low);
    assert_int_not_equal(first.high, cache_key((Text[]){{"c", 1}, {"ab", 2}}, 2).high);
}

static void entries_outlast_the_handle(void **state)
{
    Cache *cache = open_cache(0);
    assert_false(holds(cache, 1, "one"));
    store(cache, 1, "one");
    store(cache, 2, "");
    cache_close(cache);

    cache = open_cache(0);
    assert_true(holds(cache, 1, "one") && holds(cache, 2, ""));
    CacheUsage usage = cache_usage(cache);
    assert_string_equal(usage.folder, scratch_path(state, "tqpc").text);
    assert_int_equal(usage.entries, 2);
    assert_int_equal(usage.bytes, 2 * CHECKSUM_BYTES + 3);
    cache_close(cache);
}

static void damaged_entries_are_discarded(void **state)
{
    Cache *cache = open_cache(0);
    for (int number = 1; number <= 4; number++)
        store(cache, number, "machine code");
    int file = open(entry_path(state, 1).text, O_WRONLY);
    assert_int_equal(pwrite(file, "X", 1, CHECKSUM_BYTES + 3), 1);
    close(file);
    assert_int_equal(truncate(entry_path(state, 2).text, CHECKSUM_BYTES + 5), 0);
    assert_int_equal(truncate(entry_path(state, 3).text, 0), 0);
    assert_int_equal(rename(entry_path(state, 4).text, entry_path(state, 5).text), 0);

    for (int number = 1; number <= 5; number++)
        assert_null(cache_load(cache, key(number), &(size_t){0}));
    assert_int_equal(cache_usage(cache).entries, 0);
    store(cache, 1, "mended");
    assert_true(holds(cache, 1, "mended"));
    cache_close(cache);
}

static void the_least_recently_used_go_first(void **state)
{
    Cache *cache = open_cache((size_t)CACHE_SHARDS * 3 * (CHECKSUM_BYTES + 4));
    for (int number = 1; number <= 3; number++) {
        store(cache, number, "code");
        const struct timespec times[2] = {{number, 0}, {number, 0}};
        assert_int_equal(utimensat(AT_FDCWD, entry_path(state, number).text, times, 0), 0);
    }
    Path foreign = scratch_path(state, "tqpc/00/notes.txt");
    close(creat(foreign.text, S_IRUSR));
    assert_true(holds(cache, 1, "code"));
    store(cache, 4, "code");
    store(cache, 5, "more than a whole shard may ever hold");

    assert_false(holds(cache, 2, "code"));
    assert_true(holds(cache, 1, "code") && holds(cache, 3, "code") && holds(cache, 4, "code"));
    assert_int_equal(cache_usage(cache).entries, 3);
    assert_int_equal(access(foreign.text, F_OK), 0);
    cache_close(cache);
}

static CacheUsage usage_after_storing(size_t limit, int count, size_t size)
{
    static const char bytes[1000];
    Cache *cache = open_cache(limit);
    for (int number = 0; number < count; number++)
        cache_store(cache, cache_key(&(Text){(const char *)&number, sizeof number}, 1), bytes,
                    size);
    CacheUsage usage = cache_usage(cache);
    cache_close(cache);
    return usage;
}

static void bytes_are_bounded(void **state)
{
    (void)state;
    assert_in_range(usage_after_storing(320000, 1000, 1000).bytes, 200000, 320000);
}

static void entries_are_bounded(void **state)
{
    (void)state;
    assert_in_range(usage_after_storing(0, 5000, 1).entries, 4000, 4096);
}

static void assert_mode(Path path, mode_t mode)
{
    struct stat status;
    assert_int_equal(stat(path.text, &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, mode);
}

static void the_folder_is_private(void **state)
{
    Cache *cache = open_cache(0);
    store(cache, 1, "code");
    cache_close(cache);
    Path folder = scratch_path(state, "tqpc");
    assert_mode(folder, 0700);
    assert_mode(scratch_path(state, "tqpc/00"), 0700);
    assert_mode(entry_path(state, 1), 0600);

    Error error;
    const mode_t shared[] = {0720, 0702};
    for (size_t index = 0; index < COUNT_OF(shared); index++) {
        chmod(folder.text, shared[index]);
        assert_null(cache_open(0, &error));
        ASSERT_CONTAINS(error.message, "other users can write to");
    }
    /* Only root can give a folder away. */
    chmod(folder.text, 0700);
    if (chown(folder.text, geteuid() + 1, getegid()) == 0)
        assert_null(cache_open(0, &error));
}

static void home_serves_when_nothing_else_is_set(void **state)
{
    setenv("XDG_CACHE_HOME", "relative", 1);
    setenv("HOME", *state, 1);
    cache_close(open_cache(0));
    assert_mode(scratch_path(state, ".cache/tqpc"), 0700);

    Error error;
    unsetenv("HOME");
    assert_null(cache_open(0, &error));
    ASSERT_CONTAINS(error.hint, "XDG_CACHE_HOME");
}

static void trouble_is_only_a_miss(void **state)
{
    Cache *cache = open_cache(0);
    Path folder = scratch_path(state, "tqpc");
    assert_int_equal(rmdir(folder.text), 0);
    store(cache, 1, "code");
    assert_false(holds(cache, 1, "code"));
    cache_close(cache);

    Error error;
    close(creat(folder.text, S_IRUSR));
    assert_null(cache_open(0, &error));
    ASSERT_CONTAINS(error.message, "Not a directory");
    store(NULL, 1, "code");
    assert_false(holds(NULL, 1, "code"));
}

static bool store_and_load(void *cache, int worker, int64_t task)
{
    (void)worker;
    store(cache, (int)task % 2, "the same code");
    return holds(cache, (int)task % 2, "the same code");
}

static void readers_never_see_half_an_entry(void **state)
{
    (void)state;
    Cache *cache = open_cache(0);
    ThreadPool *threads = thread_pool_create(4);
    assert_true(parallel_for(threads, 400, store_and_load, cache));
    assert_int_equal(cache_usage(cache).entries, 2);
    thread_pool_destroy(threads);
    cache_close(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_tell_parts_apart),
        SCRATCH_TEST(entries_outlast_the_handle),
        SCRATCH_TEST(damaged_entries_are_discarded),
        SCRATCH_TEST(the_least_recently_used_go_first),
        SCRATCH_TEST(bytes_are_bounded),
        SCRATCH_TEST(entries_are_bounded),
        SCRATCH_TEST(the_folder_is_private),
        SCRATCH_TEST(home_serves_when_nothing_else_is_set),
        SCRATCH_TEST(trouble_is_only_a_miss),
        SCRATCH_TEST(readers_never_see_half_an_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
