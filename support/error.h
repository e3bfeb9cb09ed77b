/* Errors as values. The message states the fact in the user's terms, in lower
 * case and without a full stop. A guess goes in the hint. */
#pragma once

#include "templates/machine.h"

#include <stdarg.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

typedef enum {
    ERROR_NONE,
    ERROR_SYNTAX,
    ERROR_QUERY,       /* an unknown name, a type mismatch */
    ERROR_UNSUPPORTED, /* valid SQL that is refused by name, or past a stated limit */
    ERROR_DATA,        /* an overflow, a failed cast, a broken constraint */
    ERROR_FILE,
    ERROR_MEMORY,
    ERROR_CANCELLED,
    ERROR_USAGE,
    ERROR_INTERNAL,
} ErrorKind;

/* Bytes [begin, end) of the SQL text. Zero for both means no position. */
typedef struct {
    int32_t begin, end;
} Span;

#define NO_SPAN ((Span){0, 0})

typedef struct {
    ErrorKind kind;
    Span span;
    char message[768];
    char hint[256];
} Error;

/* Fills `error`, clears its hint, and returns false, for `return error_set(...)`. */
PRINTF_LIKE(4, 5) bool error_set(Error *error, ErrorKind kind, Span span, const char *format, ...);
PRINTF_LIKE(4, 0)
void error_set_list(Error *error, ErrorKind kind, Span span, const char *format, va_list arguments);
PRINTF_LIKE(2, 3) void error_hint(Error *error, const char *format, ...);
/* Reports that the system had no memory for `activity`, such as "compiling". Returns false. */
bool error_out_of_memory(Error *error, const char *activity);
/* Reports a failed check of a query, with `detail` in place of a "{}" in the message. */
bool error_set_check(Error *error, Span span, const char *message, Text detail);
