/* The table of calls, and the promise that every template is total. */

#include "tests/unit/support/expect_call.h"

#include <math.h>

enum { EXTREME_COUNT = 5 };

static void describes_a_template(void **state)
{
    (void)state;
    const CallInfo *search = &call_info[CALL_text_skip_past];
    assert_string_equal(search->name, "text_skip_past");
    assert_string_equal(search->symbol, "tqp_text_skip_past");
    assert_int_equal(search->result, MACHINE_I64);
    assert_int_equal(search->arguments[2], MACHINE_I64);
    assert_int_equal(search->minimum, -1);
    assert_false(search->uses_heap);

    const CallInfo *year = &call_info[CALL_date_year];
    assert_int_equal(year->arguments[1], MACHINE_VOID);
    assert_int_equal(year->range, CALL_RANGE_RISING);
    assert_int_equal(((int32_t (*)(int32_t))year->address)(365), 1971);
    assert_true(call_info[CALL_text_upper].uses_heap);
}

static Scalar extreme(MachineType type, int choice)
{
    if (type == MACHINE_TEXT) {
        const char *texts[] = {"", "week", "%é_", "-9999999999999999999999e99999999999",
                               "9223372036854775807.9 millennia"};
        return text(texts[choice]);
    }
    if (machine_is_float(type))
        return real((double[]){-0.0, 5e-324, -3e38, INFINITY, NAN}[choice]);
    Range range = machine_range(type == MACHINE_VOID ? MACHINE_I1 : type);
    return integer((Int128[]){range.minimum, range.minimum + 1, 0, 1, range.maximum}[choice]);
}

/* Under the sanitizers this also shows that nothing overflows on the way. */
static void stays_within_its_range_on_extremes(void **state)
{
    (void)state;
    for (const CallInfo *call = call_info; call < call_info + CALL_COUNT; call++) {
        int combinations = 1;
        for (int index = 0; index < CALL_ARGUMENT_LIMIT && call->arguments[index]; index++)
            combinations *= EXTREME_COUNT;
        for (int choices = 0; choices < combinations; choices++) {
            Scalar arguments[CALL_ARGUMENT_LIMIT];
            for (int index = 0, rest = choices; index < CALL_ARGUMENT_LIMIT; index++) {
                arguments[index] = extreme(call->arguments[index], rest % EXTREME_COUNT);
                rest /= EXTREME_COUNT;
            }
            Scalar result = call->evaluate(arguments, scratch_heap());
            if (call->range == CALL_RANGE_WITHIN)
                assert_true(call->minimum <= result.integer && result.integer <= call->maximum);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_a_template),
        cmocka_unit_test(stays_within_its_range_on_extremes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
