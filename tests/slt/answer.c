/* Every value starts as its text, so that I keeps all 38 digits of a wide integer.
 *
 * Printed values hold no control character. A row joined by tabs therefore
 * sorts as the list of its values does. */

#include "answer.h"

#include <err.h>
#include <math.h>
#include <md5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *required(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static void print_text(FILE *out, const char *text, size_t length)
{
    if (length == 0)
        fputs("(empty)", out);
    for (size_t index = 0; index < length; index++)
        fputc(text[index] >= ' ' && text[index] <= '~' ? text[index] : '@', out);
}

static void print_whole_part(FILE *out, const char *text)
{
    double whole = trunc(strtod(text, NULL));
    bool plain_digits = text[strspn(text, "-.0123456789")] == '\0';
    if (whole == 0)
        fputc('0', out);
    else if (plain_digits)
        fprintf(out, "%.*s", (int)strcspn(text, "."), text);
    else
        fprintf(out, "%.0f", whole);
}

static void print_value(FILE *out, tqp_result *result, int64_t row, int32_t column, char letter)
{
    size_t length;
    const char *text = tqp_result_text(result, row, column, &length);
    if (!text) {
        fputs("NULL", out);
        return;
    }
    if (letter == 'T') {
        print_text(out, text, length);
        return;
    }
    if (tqp_result_column(result, column)->type == TQP_TYPE_BOOLEAN)
        text = tqp_result_int64(result, row, column) ? "1" : "0";
    if (letter == 'R')
        fprintf(out, "%.3f", strtod(text, NULL));
    else
        print_whole_part(out, text);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void sort_lines(char *text, size_t count)
{
    char *copy = required(strdup(text));
    char **lines = required(calloc(count + 1, sizeof(char *)));
    char *rest = copy;
    for (size_t index = 0; index < count; index++)
        lines[index] = strsep(&rest, "\n");
    qsort(lines, count, sizeof(char *), compare_lines);
    for (size_t index = 0; index < count; index++)
        text += sprintf(text, "%s\n", lines[index]);
    free(lines);
    free(copy);
}

static char untabbed(char character)
{
    return (char)(character == '\t' ? '\n' : character);
}

static void hash_values(Answer *answer, size_t count)
{
    MD5_CTX state;
    MD5Init(&state);
    for (const char *next = answer->text; *next; next++)
        MD5Update(&state, &(uint8_t){(uint8_t)untabbed(*next)}, 1);
    char digest[MD5_DIGEST_STRING_LENGTH];
    snprintf(answer->hash, sizeof answer->hash, "%zu values hashing to %s", count,
             MD5End(&state, digest));
}

Answer answer_from_result(tqp_result *result, const char *letters, SortMode sort)
{
    int64_t rows = tqp_result_row_count(result);
    int32_t columns = tqp_result_column_count(result);
    size_t value_count = (size_t)(rows * columns);

    Answer answer = {0};
    size_t size;
    FILE *out = required(open_memstream(&answer.text, &size));
    for (int64_t row = 0; row < rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            print_value(out, result, row, column, letters[column]);
            fputc(sort == SORT_VALUES || column == columns - 1 ? '\n' : '\t', out);
        }
    }
    fclose(out);

    if (sort != SORT_NONE)
        sort_lines(answer.text, sort == SORT_VALUES ? value_count : (size_t)rows);
    hash_values(&answer, value_count);
    return answer;
}

bool answer_matches(const Answer *answer, const char *expected)
{
    if (strcmp(expected, answer->hash) == 0)
        return true;
    const char *actual = answer->text;
    for (; *expected; expected++, actual++)
        if (untabbed(*expected) != untabbed(*actual))
            return false;
    /* `expected` has no line break after its last value. */
    return strcmp(actual, actual == answer->text ? "" : "\n") == 0;
}
