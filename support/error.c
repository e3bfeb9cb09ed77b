#include "support/error.h"

#include <stdio.h>
#include <string.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Text that is too long ends in an ellipsis, and never in half a character. */
PRINTF_LIKE(3, 0) static void print_cut(char *text, size_t size, const char *format, va_list list)
{
    if (vsnprintf(text, size, format, list) < (int)size)
        return;
    size_t end = size - sizeof "...";
    while (end > 0 && continues_character(text[end]))
        end--;
    memcpy(text + end, "...", sizeof "...");
}

void error_set_list(Error *error, ErrorKind kind, Span span, const char *format, va_list arguments)
{
    error->kind = kind;
    error->span = span;
    error->hint[0] = '\0';
    print_cut(error->message, sizeof error->message, format, arguments);
}

bool error_set(Error *error, ErrorKind kind, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, span, format, arguments);
    va_end(arguments);
    return false;
}

void error_hint(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_cut(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

bool error_set_check(Error *error, Span span, const char *message, Text detail)
{
    enum { SHOWN_BYTES = 200 };
    const char *hole = strstr(message, "{}");
    if (!hole)
        return error_set(error, ERROR_DATA, span, "%s", message);

    int shown = detail.length < SHOWN_BYTES ? (int)detail.length : SHOWN_BYTES;
    while (shown > 0 && shown < detail.length && continues_character(detail.bytes[shown]))
        shown--;
    return error_set(error, ERROR_DATA, span, "%.*s%.*s%s%s", (int)(hole - message), message, shown,
                     shown > 0 ? detail.bytes : "", shown < detail.length ? "..." : "", hole + 2);
}

bool error_out_of_memory(Error *error, const char *activity)
{
    return error_set(error, ERROR_MEMORY, NO_SPAN, "out of memory while %s", activity);
}
