/* Calls that overlap on one connection. */

#include "tests/unit/runtime/compiled_fixture.h"

#include <sched.h>

enum { RUNNERS = 4, ROUNDS = 40, ROWS = 3000 };

typedef struct {
    Fixture *fixture;
    pthread_t thread;
    tqp_status status;
    bool saw_mixture;
} Runner;

/* Every version of the table has one id in all rows, and tags that differ. */
static void register_version(tqp_connection *connection, int64_t id)
{
    int64_t ids[ROWS];
    const char *tags[ROWS];
    char bytes[ROWS][8];
    for (int row = 0; row < ROWS; row++) {
        ids[row] = id;
        snprintf(bytes[row], sizeof bytes[row], "%d", row / 2);
        tags[row] = row % 2 ? bytes[row] : NULL;
    }
    assert_int_equal(register_rows(connection, ids, tags, ROWS), TQP_OK);
}

static void *run_repeatedly(void *context)
{
    Runner *runner = context;
    for (int round = 0; round < ROUNDS && runner->status == TQP_OK; round++) {
        tqp_result *result;
        runner->status =
            tqp_run(runner->fixture->connection, &runner->fixture->program, NULL, 0, &result, NULL);
        for (int row = 0; result && row < ROWS; row++)
            runner->saw_mixture |=
                tqp_result_int64(result, row, 0) != tqp_result_int64(result, 0, 0);
        tqp_result_release(result);
    }
    return NULL;
}

static void start_runners(Fixture *fixture, Runner *runners)
{
    register_version(fixture->connection, 1);
    for (Runner *runner = runners; runner < runners + RUNNERS; runner++) {
        *runner = (Runner){.fixture = fixture};
        assert_int_equal(pthread_create(&runner->thread, NULL, run_repeatedly, runner), 0);
    }
}

static void join_runners(const Runner *runners, tqp_status expected)
{
    for (int number = 0; number < RUNNERS; number++)
        pthread_join(runners[number].thread, NULL);
    for (int number = 0; number < RUNNERS; number++) {
        assert_int_equal(runners[number].status, expected);
        assert_false(runners[number].saw_mixture);
    }
}

static void runs_see_whole_tables_while_they_are_replaced(void **state)
{
    Fixture *fixture = *state;
    Runner runners[RUNNERS];
    assert_int_equal(tqp_set(fixture->connection, "smallest_capacities", "true", NULL), TQP_OK);
    start_runners(fixture, runners);
    for (int round = 0; round < ROUNDS; round++)
        register_version(fixture->connection, 2 + round * 1000);
    join_runners(runners, TQP_OK);
}

static atomic_int kernels_waiting;
static atomic_bool kernels_may_end;

static int32_t waiting_kernel(KernelArguments *arguments, int64_t begin, int64_t end)
{
    kernels_waiting += begin == 0;
    while (!kernels_may_end)
        sched_yield();
    return idle_kernel(arguments, begin, end);
}

static void cancelling_reaches_every_run_in_progress_and_no_later_one(void **state)
{
    static const Step steps[] = {{STEP_SEAL, 0}, {STEP_RUN, 0}, {STEP_RUN, 0}};
    Fixture *fixture = *state, later = *fixture;
    Program scanning_twice = wide;
    scanning_twice.steps = steps;
    scanning_twice.step_count = COUNT_OF(steps);
    CompiledVariant waiting = {&scanning_twice, &fixture->assumptions[GENERAL_VARIANT],
                               .kernels = {&(KernelFunction){waiting_kernel}}};
    fixture->program.variants = &waiting;
    fixture->program.variant_count = 1;

    Runner runners[RUNNERS];
    start_runners(fixture, runners);
    while (kernels_waiting < RUNNERS)
        sched_yield();
    tqp_cancel(fixture->connection);
    tqp_status status = tqp_run(later.connection, &later.program, NULL, 0, NULL, NULL);
    kernels_may_end = true;
    join_runners(runners, TQP_ERROR_CANCELLED);
    assert_int_equal(status, TQP_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(runs_see_whole_tables_while_they_are_replaced),
        WITH_FIXTURE(cancelling_reaches_every_run_in_progress_and_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
