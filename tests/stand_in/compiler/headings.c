/* Finds the kernels in CUDA text. It knows comments, literals and directives well enough to
 * pass over them, and expands no macros, so each kernel's heading must be written out. */

#include "tests/stand_in/compiler/compiler.h"

#include <ctype.h>
#include <string.h>

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* The position after the first `closer` that no backslash escapes. */
static const char *after_unescaped(const char *text, char closer)
{
    while (*text && *text != closer)
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return *text ? text + 1 : text;
}

static const char *after_blanks(const char *text)
{
    for (;;) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else if (*text == '#' || strncmp(text, "//", 2) == 0) {
            text = after_unescaped(text, '\n');
        } else if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : strchr(text, '\0');
        } else {
            return text;
        }
    }
}

/* Its length is 0 at the end of the text. */
static Token next_token(const char **text)
{
    const char *begin = after_blanks(*text), *end = begin;
    if (*begin == '"' || *begin == '\'')
        end = after_unescaped(begin + 1, *begin);
    else if (is_word_character(*begin))
        while (is_word_character(*end) || (*end == '\'' && isdigit((unsigned char)*begin)))
            end++;
    else if (*begin)
        end++;
    *text = end;
    return (Token){begin, (int)(end - begin)};
}

static bool token_is(Token token, const char *spelling)
{
    return (size_t)token.length == strlen(spelling) &&
           memcmp(token.begin, spelling, (size_t)token.length) == 0;
}

/* What lies between the parentheses that come next. */
static Token next_arguments(const char **text)
{
    Token token = next_token(text);
    const char *begin = *text;
    for (int depth = 1; depth > 0 && token.length > 0;) {
        token = next_token(text);
        depth += token_is(token, "(") - token_is(token, ")");
    }
    return (Token){begin, (int)(token.begin - begin)};
}

bool next_kernel(const char **text, KernelHeading *heading)
{
    for (Token token; (token = next_token(text)).length > 0;) {
        if (!token_is(token, "__global__"))
            continue;
        *heading = (KernelHeading){.bounds = {"", 0}};
        do {
            heading->name = next_token(text);
            if (token_is(heading->name, "__launch_bounds__"))
                heading->bounds = next_arguments(text);
        } while (heading->name.length > 0 && *after_blanks(*text) != '(');
        next_arguments(text);
        if (*after_blanks(*text) != ';')
            return true;
    }
    return false;
}
