/* The two syntaxes mostly agree, and options settle `$` and `^`. What is left is
 * rewritten here: to RE2, \s lacks the vertical tab, \v is only that tab, `{,2}`
 * is no repetition, and a hyphen after \d in a class is itself. */

#include "support/regex_syntax.h"

#include <string.h>

typedef struct {
    const char *next, *end;
    char *target;
    bool in_class;
} Translation;

static bool is_next(const Translation *translation, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(translation->end - translation->next) >= length &&
           memcmp(translation->next, text, length) == 0;
}

static bool is_among(const char *byte, const Translation *translation, const char *set)
{
    return byte < translation->end && *byte && strchr(set, *byte);
}

static void copy(Translation *translation, size_t count)
{
    for (; count > 0 && translation->next < translation->end; count--)
        *translation->target++ = *translation->next++;
}

static bool copy_if_next(Translation *translation, const char *text)
{
    bool found = is_next(translation, text);
    copy(translation, found ? strlen(text) : 0);
    return found;
}

static void copy_through(Translation *translation, const char *last)
{
    while (translation->next < translation->end && !copy_if_next(translation, last))
        copy(translation, 1);
}

static bool replace(Translation *translation, const char *text, const char *meaning)
{
    if (!is_next(translation, text))
        return false;
    translation->next += strlen(text);
    translation->target = mempcpy(translation->target, meaning, strlen(meaning));
    return true;
}

static void translate_escape(Translation *translation)
{
    bool in_class = translation->in_class;
    bool is_set = is_among(translation->next + 1, translation, "dDsSwW");
    bool may_have_braces = is_among(translation->next + 1, translation, "pPx");
    if (is_next(translation, "\\Q"))
        copy_through(translation, "\\E");
    else if (!replace(translation, "\\s", in_class ? "\\t\\n\\f\\r " : "[\\t\\n\\f\\r ]") &&
             !replace(translation, "\\S", in_class ? "\\S\\x0B" : "[\\S\\x0B]") &&
             !replace(translation, "\\v", "\\x0B"))
        copy(translation, 2);

    if (may_have_braces && is_next(translation, "{"))
        copy_through(translation, "}");
    if (is_set && in_class)
        replace(translation, "-", "\\-");
}

/* Later releases of PCRE2 allow a repetition to have spaces, and to lack its minimum. */
static bool starts_loose_repetition(const Translation *translation)
{
    if (!is_next(translation, "{"))
        return false;
    const char *after = translation->next + 1;
    while (is_among(after, translation, "0123456789,"))
        after++;
    return is_next(translation, "{,") || is_among(after, translation, " \t");
}

static void translate_in_class(Translation *translation)
{
    if (is_next(translation, "[:") &&
        memmem(translation->next, (size_t)(translation->end - translation->next), ":]", 2))
        copy_through(translation, ":]");
    else if (copy_if_next(translation, "]"))
        translation->in_class = false;
    else
        copy(translation, 1);
}

static void translate_outside_class(Translation *translation)
{
    if (copy_if_next(translation, "[")) {
        translation->in_class = true;
        copy_if_next(translation, "^");
        copy_if_next(translation, "]");
    } else if (starts_loose_repetition(translation)) {
        replace(translation, "{", "\\{");
    } else {
        copy(translation, 1);
    }
}

size_t regex_translate(Text pattern, char *target)
{
    Translation translation = {pattern.bytes, pattern.bytes + pattern.length, target, false};
    while (translation.next < translation.end) {
        if (is_next(&translation, "\\"))
            translate_escape(&translation);
        else if (translation.in_class)
            translate_in_class(&translation);
        else
            translate_outside_class(&translation);
    }
    return (size_t)(translation.target - target);
}
