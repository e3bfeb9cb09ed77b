/* The text templates. Expected values are DuckDB's, wherever it gives one. */

#include "tests/unit/support/expect_call.h"

#include "templates/templates.h"

static bool refuse_to_grow(TextHeap *heap, int64_t bytes)
{
    (void)heap;
    (void)bytes;
    return false;
}

static void compares(void **state)
{
    (void)state;
    EXPECT("true", BOOLEAN, text_equal, text(""), text(""));
    EXPECT("true", BOOLEAN, text_equal, text("ab"), text("ab"));
    EXPECT("false", BOOLEAN, text_equal, text("ab"), text("aba"));
    EXPECT("false", BOOLEAN, text_equal, text("ab"), text("ac"));
    EXPECT("0", INTEGER, text_compare, text(""), text(""));
    EXPECT("-1", INTEGER, text_compare, text("a"), text("aa"));
    EXPECT("1", INTEGER, text_compare, text("b"), text("ab"));
    EXPECT("1", INTEGER, text_compare, text("é"), text("z"));
    EXPECT("true", BOOLEAN, text_starts_with, text("abc"), text(""));
    EXPECT("true", BOOLEAN, text_starts_with, text("abc"), text("ab"));
    EXPECT("false", BOOLEAN, text_starts_with, text("a"), text("aa"));
    EXPECT("false", BOOLEAN, text_starts_with, text("abc"), text("b"));
    EXPECT("true", BOOLEAN, text_ends_with, text("abc"), text("bc"));
    EXPECT("false", BOOLEAN, text_ends_with, text("c"), text("bc"));
    EXPECT("false", BOOLEAN, text_ends_with, text("abc"), text("b"));
}

static void searches(void **state)
{
    (void)state;
    EXPECT("true", BOOLEAN, text_contains, text(""), text(""));
    EXPECT("false", BOOLEAN, text_contains, text("ba"), text("aa"));
    EXPECT("true", BOOLEAN, text_contains, text("axc abc"), text("abc"));
    EXPECT("3", BIGINT, text_position, text("é€x"), text("x"));
    EXPECT("1", BIGINT, text_position, text("abc"), text(""));
    EXPECT("0", BIGINT, text_position, text("abc"), text("d"));
    EXPECT("4", BIGINT, text_skip_past, text("abab"), text("ab"), integer(1));
    EXPECT("4", BIGINT, text_skip_past, text("abab"), text(""), integer(4));
    EXPECT("-1", BIGINT, text_skip_past, text("abab"), text("ab"), integer(-1));
    EXPECT("-1", BIGINT, text_skip_past, text("abab"), text(""), integer(INT64_MAX));
}

static void sees_every_place_in_a_window(void **state)
{
    (void)state;
    enum { LENGTH = 200 };
    for (int place = 0; place + 3 <= LENGTH; place++) {
        Text plain = {scratch(LENGTH), LENGTH}, needle = text("éb").text;
        char *bytes = scratch(LENGTH);
        memcpy(bytes + place, needle.bytes, 3);
        Text marked = {bytes, LENGTH}, before = {bytes, place}, cut = {bytes, place + 2};
        assert_int_equal(tqp_text_skip_past(&marked, &needle, 0), place + 3);
        assert_int_equal(tqp_text_skip_past(&cut, &needle, 0), -1);
        assert_int_equal(tqp_text_compare(&plain, &marked), -1);
        assert_int_equal(tqp_text_length(&marked), LENGTH - 1);
        assert_int_equal(tqp_text_length(&before), place);
        assert_false(tqp_text_equal(&plain, &marked));
        assert_true(tqp_text_starts_with(&plain, &before));
    }
}

static void matches_patterns(void **state)
{
    (void)state;
    EXPECT("1", INTEGER, text_like, text(""), text(""), text(""));
    EXPECT("1", INTEGER, text_like, text(""), text("%"), text(""));
    EXPECT("1", INTEGER, text_like, text("é"), text("_"), text(""));
    EXPECT("0", INTEGER, text_like, text("é"), text("__"), text(""));
    EXPECT("1", INTEGER, text_like, text("abcabd"), text("%ab_"), text(""));
    EXPECT("0", INTEGER, text_like, text("abc"), text("a%b"), text(""));
    EXPECT("1", INTEGER, text_like, text("a%"), text("a!%"), text("!"));
    EXPECT("0", INTEGER, text_like, text("ab"), text("a!%"), text("!"));
    EXPECT("0", INTEGER, text_like, text("a"), text("a!"), text("!"));
    EXPECT("-1", INTEGER, text_like, text("ab"), text("a!"), text("!"));
    EXPECT("-1", INTEGER, text_like, text("a"), text("a"), text("!!"));
}

static void matches_without_exponential_backtracking(void **state)
{
    (void)state;
    Scalar many = {.text = {scratch(3000), 3000}};
    EXPECT("0", INTEGER, text_like, many, text("%a%a%a%a%a%a%a%a%a%a%a%a%a%a%a%a%b"), text(""));
}

static void slices_by_characters(void **state)
{
    (void)state;
    EXPECT("3", BIGINT, text_length, text("é€😀"));
    EXPECT("9", BIGINT, text_byte_length, text("é€😀"));
    EXPECT("ell", TEXT, text_substring, text("hello"), integer(2), integer(3));
    EXPECT("éll", TEXT, text_substring, text("héllo"), integer(2), integer(3));
    EXPECT("h", TEXT, text_substring, text("hello"), integer(0), integer(2));
    EXPECT("o", TEXT, text_substring, text("hello"), integer(-1), integer(2));
    EXPECT("h", TEXT, text_substring, text("héllo"), integer(-7), integer(3));
    EXPECT("he", TEXT, text_substring, text("hello"), integer(3), integer(-2));
    EXPECT("lo", TEXT, text_substring, text("héllo"), integer(7), integer(-3));
    EXPECT("", TEXT, text_substring, text("hello"), integer(2), integer(0));
    EXPECT("", TEXT, text_substring, text("hello"), integer(9), integer(1));
    EXPECT("llo", TEXT, text_substring_from, text("héllo"), integer(3));
    EXPECT("lo", TEXT, text_substring_from, text("héllo"), integer(-2));
    EXPECT("hello", TEXT, text_substring_from, text("hello"), integer(0));
    EXPECT("hé", TEXT, text_left, text("héllo"), integer(2));
    EXPECT("hél", TEXT, text_left, text("héllo"), integer(-2));
    EXPECT("hello", TEXT, text_left, text("hello"), integer(9));
    EXPECT("éllo", TEXT, text_right, text("héllo"), integer(4));
    EXPECT("llo", TEXT, text_right, text("héllo"), integer(-2));
    EXPECT("", TEXT, text_right, text("hello"), integer(0));
}

static void clamps_huge_positions(void **state)
{
    (void)state;
    EXPECT("ello", TEXT, text_substring, text("hello"), integer(2), integer(INT64_MAX));
    EXPECT("", TEXT, text_substring, text("hello"), integer(INT64_MIN), integer(INT64_MIN));
    EXPECT("", TEXT, text_right, text("hello"), integer(INT64_MIN));
}

static void trims(void **state)
{
    (void)state;
    EXPECT("a b", TEXT, text_trim, text("  a b "), text(" "));
    EXPECT("èa", TEXT, text_trim, text("éèaé"), text("é"));
    EXPECT("", TEXT, text_trim, text("aaa"), text("a"));
    EXPECT("ab", TEXT, text_trim, text("ab"), text(""));
    EXPECT("ax", TEXT, text_trim_left, text("xyax"), text("yx"));
    EXPECT("xa", TEXT, text_trim_right, text("xa€x"), text("x€"));
}

static void builds(void **state)
{
    (void)state;
    EXPECT("abé", TEXT, text_concatenate, text("ab"), text("é"));
    EXPECT("", TEXT, text_concatenate, text(""), text(""));
    EXPECT("ba", TEXT, text_replace, text("aaa"), text("aa"), text("b"));
    EXPECT("a€€a€€", TEXT, text_replace, text("abab"), text("b"), text("€€"));
    EXPECT("abc", TEXT, text_replace, text("abc"), text(""), text("x"));
    EXPECT("", TEXT, text_replace, text("aa"), text("a"), text(""));
    EXPECT("`AZ{ A", TEXT, text_upper, text("`az{ A"));
    EXPECT("STRAẞE ĀĀǄI𐐀", TEXT, text_upper, text("straße āĀǆı𐐨"));
    EXPECT("@az[ a", TEXT, text_lower, text("@AZ[ a"));
    EXPECT("iⱥσж€", TEXT, text_lower, text("İȺΣЖ€"));
}

static void gives_the_empty_text_without_room(void **state)
{
    (void)state;
    TextHeap heap = {.grow = refuse_to_grow};
    Text word = text("word").text;
    tqp_text_concatenate(&word, &heap, &word, &word);
    assert_int_equal(word.length, 0);
    assert_non_null(word.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compares),
        cmocka_unit_test(searches),
        cmocka_unit_test(sees_every_place_in_a_window),
        cmocka_unit_test(matches_patterns),
        cmocka_unit_test(matches_without_exponential_backtracking),
        cmocka_unit_test(slices_by_characters),
        cmocka_unit_test(clamps_huge_positions),
        cmocka_unit_test(trims),
        cmocka_unit_test(builds),
        cmocka_unit_test(gives_the_empty_text_without_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
