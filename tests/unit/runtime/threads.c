#include "runtime/threads.h"

#include "tests/unit/runtime/storage_fixture.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum { WORKER_LIMIT = 4 };

typedef struct {
    ThreadPool *pool;
    int64_t failing_task;
    int64_t sums[WORKER_LIMIT];
    atomic_int arrived;
} Work;

static bool add_task(void *context, int worker, int64_t task)
{
    Work *work = context;
    work->sums[worker] += task + 1;
    return task != work->failing_task;
}

static int64_t total(const Work *work)
{
    return work->sums[0] + work->sums[1] + work->sums[2] + work->sums[3];
}

static void *run_many_jobs(void *pool)
{
    for (int64_t round = 0; round < 2000; round++) {
        int64_t count = round % 50;
        Work work = {.failing_task = -1};
        if (!parallel_for(pool, count, add_task, &work) || total(&work) != count * (count + 1) / 2)
            return NULL;
    }
    return pool;
}

static void every_task_runs_once_even_with_two_callers(void **state)
{
    ThreadPool *pool = ((Resources *)*state)->threads;
    pthread_t other;
    void *outcome = NULL;
    assert_int_equal(pthread_create(&other, NULL, run_many_jobs, pool), 0);
    assert_non_null(run_many_jobs(pool));
    pthread_join(other, &outcome);
    assert_non_null(outcome);
}

static void a_failure_stops_later_tasks_only(void **state)
{
    Work work = {.failing_task = 9};
    assert_false(parallel_for(((Resources *)*state)->threads, INT32_MAX, add_task, &work));
    assert_in_range(total(&work), 55, INT64_C(1) << 60);
}

static bool meet(void *context, int worker, int64_t task)
{
    (void)task;
    Work *work = context;
    work->sums[worker]++;
    for (work->arrived++; work->arrived < thread_pool_size(work->pool);)
        sched_yield();
    /* The caller finishes first, and has to sleep until the others do. */
    usleep(worker > 0 ? 2000 : 0);
    return true;
}

static void sleeping_workers_all_take_part(void **state)
{
    ThreadPool *pool = ((Resources *)*state)->threads;
    for (int round = 0; round < 3; round++, usleep(2000)) {
        Work work = {.pool = pool};
        assert_true(parallel_for(pool, thread_pool_size(pool), meet, &work));
        for (int worker = 0; worker < thread_pool_size(pool); worker++)
            assert_int_equal(work.sums[worker], 1);
    }
}

static void the_caller_runs_a_single_task(void **state)
{
    (void)state;
    ThreadPool *pool = thread_pool_create(0);
    assert_true(thread_pool_size(pool) >= 1);
    Work work = {.failing_task = -1};
    assert_true(parallel_for(pool, 1, add_task, &work));
    assert_int_equal(work.sums[0], 1);
    thread_pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EACH_SETTING(every_task_runs_once_even_with_two_callers),
        IN_EACH_SETTING(a_failure_stops_later_tasks_only),
        IN_EACH_SETTING(sleeping_workers_all_take_part),
        cmocka_unit_test(the_caller_runs_a_single_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
