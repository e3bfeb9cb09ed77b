#include "support/cuda_source.h"

#include "support/calls.h"

#include <cmocka.h>
#include <string.h>

typedef struct {
    const char *text;
    Arena arena;
    Error error;
} Pasting;

static void run_paste(Arena *arena, void *context)
{
    Pasting *pasting = context;
    pasting->text = cuda_paste_includes(arena, pasting->text);
}

/* Returns null on failure. */
static const char *paste(void **state, const char *text)
{
    Pasting *pasting = *state;
    pasting->text = text;
    return arena_try(&pasting->arena, &pasting->error, run_paste, pasting) ? pasting->text : NULL;
}

static int release(void **state)
{
    arena_release(&((Pasting *)*state)->arena);
    return 0;
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void assert_before(const char *text, const char *first, const char *second)
{
    assert_non_null(strstr(text, first));
    assert_non_null(strstr(text, second));
    assert_true(strstr(text, first) < strstr(text, second));
}

static void text_without_includes_is_unchanged(void **state)
{
    const char *text = "/* #include \"templates/text.h\" */\n\nint tqp_text_like(int);";
    assert_string_equal(paste(state, text), text);
    assert_string_equal(paste(state, ""), "");
}

static void each_file_comes_once_after_the_prelude(void **state)
{
    const char *text = paste(state, "/* Title. */\n#include \"templates/limits.h\"\n"
                                    "#include \"templates/machine.h\"\nint last;\n");
    assert_before(text, "/* Title. */", "typedef long int64_t;");
    assert_before(text, "typedef long int64_t;", "} MachineType;");
    assert_before(text, "} MachineType;", "---- templates/limits.h ----");
    assert_before(text, "#define FAILED_I64", "int last;");
    assert_int_equal(occurrences(text, "} MachineType;"), 1);
    assert_int_equal(occurrences(text, "typedef long int64_t;"), 1);
    assert_int_equal(occurrences(text, "#include"), 0);
    assert_int_equal(occurrences(text, "#pragma once"), 0);
    assert_int_equal(occurrences(text, "\n\n\n"), 0);
}

static void a_list_comes_every_time(void **state)
{
    const char *text = paste(
        state, "#include \"templates/calls/text.def\"\n#include \"templates/calls/text.def\"");
    assert_int_equal(occurrences(text, "CALL(text_equal,"), 2);
}

static void callees_come_first_and_nothing_else_does(void **state)
{
    const char *text = paste(state, "#include \"templates/text_slice.c\"\n");
    assert_before(text, "bool tqp_text_contains(", "---- templates/text_slice.c ----");
    assert_int_equal(occurrences(text, "CALL("), 0);
    assert_int_equal(occurrences(text, "tqp_text_upper"), 0);
}

static void an_include_amid_code_stays_in_place(void **state)
{
    const char *text = paste(state, "#include \"templates/text_case.c\"\n");
    assert_before(text, "} CaseRange;", "CaseRange upper_case_ranges[]");
}

static void a_missing_file_is_an_error(void **state)
{
    assert_null(paste(state, "#include \"templates/absent.h\"\n"));
    const Error *error = &((Pasting *)*state)->error;
    assert_int_equal(error->kind, ERROR_INTERNAL);
    assert_non_null(strstr(error->message, "\"templates/absent.h\""));
}

static void every_template_has_a_file(void **state)
{
    (void)state;
    for (int call = 0; call < CALL_COUNT; call++)
        assert_int_equal(!cuda_file_defining(call_info[call].symbol), call_info[call].host_only);
    assert_string_equal(cuda_file_defining("tqp_text_skip_past"), "templates/text_search.c");
    assert_string_equal(cuda_file_defining("tqp_timestamp_date"), "templates/time_parts.c");
    assert_null(cuda_file_defining("tqp_text"));
}

int main(void)
{
    Pasting pasting = {0};
#define PASTING_TEST(name) cmocka_unit_test_prestate_setup_teardown(name, NULL, release, &pasting)
    const struct CMUnitTest tests[] = {
        PASTING_TEST(text_without_includes_is_unchanged),
        PASTING_TEST(each_file_comes_once_after_the_prelude),
        PASTING_TEST(a_list_comes_every_time),
        PASTING_TEST(callees_come_first_and_nothing_else_does),
        PASTING_TEST(an_include_amid_code_stays_in_place),
        PASTING_TEST(a_missing_file_is_an_error),
        cmocka_unit_test(every_template_has_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
