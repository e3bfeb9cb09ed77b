#include "runtime/errand.h"

#include "tests/unit/runtime/storage_fixture.h"

#include <sched.h>

typedef struct {
    atomic_uint *cancellations; /* moved on by the work, if they are given */
    atomic_bool may_end, ended, discarded;
} Chore;

static void do_chore(void *context)
{
    Chore *chore = context;
    if (chore->cancellations)
        ++*chore->cancellations;
    while (!chore->may_end)
        sched_yield();
    chore->ended = true;
}

static void discard_chore(void *chore)
{
    ((Chore *)chore)->discarded = true;
}

static bool run_chore(Chore *chore, size_t bytes, const Resources *resources, Error *error)
{
    return errand_run((Errand){do_chore, discard_chore, chore, COMPILER_ALLOWANCE + bytes},
                      resources, error);
}

static void an_errand_is_charged_while_it_runs(void **state)
{
    const Resources *resources = *state;
    Chore chore = {.may_end = true};
    assert_true(run_chore(&chore, 5000, resources, &(Error){0}));
    assert_true(chore.ended && !chore.discarded);
    assert_int_equal(memory_peak(resources->memory), 5000);
}

static void one_that_would_pass_the_limit_is_not_begun(void **state)
{
    const Resources *resources = *state;
    Chore chore = {.may_end = true};
    Error error;
    assert_false(run_chore(&chore, memory_limit(resources->memory) + 1, resources, &error));
    expect_error(&error, ERROR_MEMORY, "while compiling: the limit is");
    assert_true(!chore.ended && chore.discarded);
}

static void a_cancelled_caller_and_its_pool_may_go_first(void **state)
{
    (void)state;
    atomic_uint cancellations = 0;
    Resources resources = {memory_pool_create(0), .cancellation = {&cancellations, 0}};
    Chore chore = {.cancellations = &cancellations};
    Error error;
    assert_false(run_chore(&chore, 5000, &resources, &error));
    expect_error(&error, ERROR_CANCELLED, "cancelled");
    assert_false(chore.ended || chore.discarded);
    assert_int_equal(memory_in_use(resources.memory), 5000);

    memory_pool_destroy(resources.memory);
    chore.may_end = true;
    while (!chore.discarded)
        sched_yield();
    assert_true(chore.ended);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start_threaded, finish_resources)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_errand_is_charged_while_it_runs),
        TEST(one_that_would_pass_the_limit_is_not_begun),
        TEST(a_cancelled_caller_and_its_pool_may_go_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
