/* The limits of control groups, in a folder that stands for the root. */

#include "runtime/memory_allowed.h"

#include "runtime/memory.h"
#include "tests/unit/runtime/scratch_folder.h"

#include <sys/stat.h>
#include <unistd.h>

static void write_file(void **state, const char *name, const char *text)
{
    Path path = scratch_path(state, name);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.text, S_IRWXU);
    }
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    if (file) {
        fputs(text, file);
        fclose(file);
    }
}

static void without_a_limit_it_is_the_machine(void **state)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(memory_allowed(*state), machine);
    write_file(state, "proc/self/cgroup", "4:memory:/\n0::/\n");
    write_file(state, "sys/fs/cgroup/memory.max", "max\n");
    write_file(state, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(memory_allowed(*state), machine);
}

static void the_lowest_limit_above_the_process_applies(void **state)
{
    write_file(state, "proc/self/cgroup", "0::/jobs/batch/step\n");
    write_file(state, "sys/fs/cgroup/jobs/batch/step/memory.max", "9000000\n");
    write_file(state, "sys/fs/cgroup/jobs/other/memory.max", "1000\n");
    assert_int_equal(memory_allowed(*state), 9000000);
    write_file(state, "sys/fs/cgroup/jobs/memory.max", "5000000\n");
    assert_int_equal(memory_allowed(*state), 5000000);
}

static void a_container_sees_its_own_group_as_the_root(void **state)
{
    write_file(state, "proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1f3a\n");
    write_file(state, "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n");
    write_file(state, "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    assert_int_equal(memory_allowed(*state), 7000000);
}

static void a_pool_takes_four_fifths_by_default(void **state)
{
    (void)state;
    MemoryPool *pool = memory_pool_create(0);
    assert_int_equal(memory_limit(pool), memory_allowed("") / 5 * 4);
    memory_pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(without_a_limit_it_is_the_machine),
        SCRATCH_TEST(the_lowest_limit_above_the_process_applies),
        SCRATCH_TEST(a_container_sees_its_own_group_as_the_root),
        cmocka_unit_test(a_pool_takes_four_fifths_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
