#include "support/error.h"

#include <stdio.h>
#include <string.h>

/* Text that is too long ends in an ellipsis, and never in half a character. */
PRINTF_LIKE(3, 0) static void print_cut(char *text, size_t size, const char *format, va_list list)
{
    if (vsnprintf(text, size, format, list) < (int)size)
        return;
    size_t end = size - sizeof "...";
    while (end > 0 && ((unsigned char)text[end] & 0xC0) == 0x80)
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
