/* Takes each step again and again, with the fault at each of its chances in turn. It must either
 * report the fault and change nothing, or do all that it does without one.
 *
 *     faults_sweep [STRIDE [TEST]]
 *
 * Every allocation on one thread is tried. The longer sweeps skip more as STRIDE rises from 1. */

#include "tests/faults/faults.h"
#include "tests/faults/steps.h"
#include "tests/unit/runtime/scratch_folder.h"

#include <inttypes.h>
#include <unistd.h>

/* Work that has seen a cancellation only unwinds, through a few loops on each thread. */
enum { MOST_POLLS_AFTER_CANCELLING = 32 };

static int64_t longest_stride = 1;

typedef struct {
    tqp_connection *connection;
    Fault fault;
    int64_t stride, attempts;
    char messages[1 << 14]; /* each that has been seen */
} Sweep;

/* The same for any order of the rows. */
static uint64_t digest_and_release(tqp_result *result)
{
    uint64_t sum = result ? (uint64_t)tqp_result_row_count(result) : 0;
    int32_t columns = result ? tqp_result_column_count(result) : 0;
    for (int64_t row = 0; columns > 0 && row < tqp_result_row_count(result); row++) {
        uint64_t hash = 0;
        for (int32_t column = 0; column < columns; column++) {
            const char *text = tqp_result_text(result, row, column, NULL);
            for (text = text ? text : "NULL"; *text; text++)
                hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
        }
        sum += hash;
    }
    tqp_result_release(result);
    return sum;
}

static uint64_t run(tqp_connection *connection, const char *sql)
{
    tqp_result *result;
    tqp_error error;
    if (tqp_query(connection, sql, &result, &error) != TQP_OK)
        fail_msg("%s", error.text);
    return digest_and_release(result);
}

static void count_word(void *count, tqp_word_kind kind, const char *word)
{
    (void)kind, (void)word;
    ++*(uint64_t *)count;
}

static uint64_t digest_state(const Sweep *sweep, const Step *step)
{
    if (!step->undo)
        return 0;
    uint64_t digest = run(sweep->connection, state_query);
    assert_int_equal(tqp_list_words(sweep->connection, count_word, &digest, NULL), TQP_OK);
    return digest;
}

typedef struct {
    tqp_status status;
    tqp_error error;
    int64_t chances;
    uint64_t answer, state;
} Outcome;

/* Each attempt has a text of its own, so that it is planned anew. */
static Outcome attempt(Sweep *sweep, const Step *step, int64_t number)
{
    char sql[1024];
    snprintf(sql, sizeof sql, "%s -- %" PRId64, step->sql, sweep->attempts++);
    Trial trial = {.connection = sweep->connection, .sql = sql};
    fault_arm(sweep->fault, number);
    tqp_status status = step->call ? step->call(&trial)
                                   : tqp_query(trial.connection, sql, &trial.result, &trial.error);
    Outcome outcome = {status, trial.error, .chances = fault_disarm()};
    outcome.answer = digest_and_release(trial.result);
    outcome.state = digest_state(sweep, step);
    if (status == TQP_OK && step->undo)
        run(sweep->connection, step->undo);
    return outcome;
}

static const char *find_fault(const Sweep *sweep, const Outcome *outcome, const Outcome *sound,
                              uint64_t state_before, int64_t number)
{
    if (outcome->status == TQP_OK)
        return outcome->answer != sound->answer ? "its answer is wrong"
               : outcome->state != sound->state ? "its change is wrong"
                                                : NULL;
    if (outcome->status != (sweep->fault == FAULT_POLL ? TQP_ERROR_CANCELLED : TQP_ERROR_MEMORY))
        return outcome->error.text;
    if (sweep->fault == FAULT_POLL && outcome->chances > number + MOST_POLLS_AFTER_CANCELLING)
        return "it works on";
    return outcome->state != state_before ? "it failed, but made a change" : NULL;
}

static void note_message(Sweep *sweep, const char *message)
{
    size_t length = strlen(sweep->messages);
    if (!strstr(sweep->messages, message))
        snprintf(sweep->messages + length, sizeof sweep->messages - length, "%s\n", message);
}

static void sweep_step(Sweep *sweep, const Step *step)
{
    uint64_t state_before = digest_state(sweep, step);
    Outcome sound = attempt(sweep, step, INT64_MAX), outcome = sound;
    if (sound.status != TQP_OK)
        fail_msg("%s", sound.error.text);
    for (int64_t number = 0; number < outcome.chances || outcome.status != TQP_OK;
         number += sweep->stride) {
        outcome = attempt(sweep, step, number);
        const char *fault = find_fault(sweep, &outcome, &sound, state_before, number);
        if (fault)
            fail_msg("%s, at chance %" PRId64 ": %s", step->sql, number, fault);
        if (outcome.status != TQP_OK)
            note_message(sweep, outcome.error.message);
    }
}

/* With several threads, states are as small as can be, so that they grow and are merged. */
static void sweep_steps(void **state, Sweep *sweep, int threads, const Step *step)
{
    assert_int_equal(chdir(*state), 0);
    assert_int_equal(tqp_connect(&(tqp_options){.threads = threads}, &sweep->connection, NULL),
                     TQP_OK);
    run(sweep->connection, "SET tier = 'cheap'");
    run(sweep->connection, set_up_steps);
    if (threads > 1)
        run(sweep->connection, "SET smallest_capacities = true");
    for (; step->sql; step++)
        sweep_step(sweep, step);
    run(sweep->connection, tear_down_steps);
    assert_int_equal(tqp_memory_in_use(sweep->connection), 0);
    tqp_close(sweep->connection);
    print_message("%" PRId64 " attempts\n", sweep->attempts);
}

static void each_allocation_fails(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_MEMORY, .stride = 1}, 1, steps);
}

static void memory_runs_out_and_the_operator_is_named(void **state)
{
    static const char *const activities[] = {"compiling",
                                             "computing text",
                                             "collecting rows",
                                             "grouping",
                                             "joining",
                                             "sorting",
                                             "running a recursion",
                                             "summarising sorted rows",
                                             "adding rows to table \"plain\"",
                                             "copying the result",
                                             "exporting a result"};
    Sweep sweep = {.fault = FAULT_EXHAUSTION, .stride = 1};
    sweep_steps(state, &sweep, 1, steps);
    for (size_t index = 0; index < COUNT_OF(activities); index++)
        if (!strstr(sweep.messages, activities[index]))
            fail_msg("no error says \"%s\"", activities[index]);
}

static void allocations_fail_while_threads_grow_their_states(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_MEMORY, .stride = MIN(longest_stride, 13)}, 3,
                steps);
}

static void arenas_fail(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_ARENA, .stride = longest_stride}, 1, steps);
}

static void polls_find_a_cancellation(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_POLL, .stride = MIN(longest_stride, 3)}, 1, steps);
}

static void polls_stop_several_threads(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_POLL, .stride = MIN(longest_stride, 17)}, 3, steps);
}

static void new_connections_fail_and_are_cancelled(void **state)
{
    sweep_steps(state, &(Sweep){.fault = FAULT_MEMORY, .stride = 1}, 1, cold_steps);
    sweep_steps(state, &(Sweep){.fault = FAULT_POLL, .stride = 1}, 1, cold_steps);
}

int main(int count, char **arguments)
{
    if (count > 1)
        longest_stride = MAX(strtoll(arguments[1], NULL, 10), 1);
    if (count > 2)
        cmocka_set_test_filter(arguments[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails),
        cmocka_unit_test(memory_runs_out_and_the_operator_is_named),
        cmocka_unit_test(allocations_fail_while_threads_grow_their_states),
        cmocka_unit_test(arenas_fail),
        cmocka_unit_test(polls_find_a_cancellation),
        cmocka_unit_test(polls_stop_several_threads),
        cmocka_unit_test(new_connections_fail_and_are_cancelled),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
