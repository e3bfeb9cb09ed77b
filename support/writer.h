/* Builds a string in an arena. */
#pragma once

#include "support/arena.h"

typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Writer;

void write_bytes(Writer *writer, const char *bytes, size_t length);
void write_string(Writer *writer, const char *string);
PRINTF_LIKE(2, 3) void write_format(Writer *writer, const char *format, ...);
void write_integer(Writer *writer, Int128 value);
/* Writes text in double quotes, with \xNN for quotes, backslashes, control characters and, unless
 * it is UTF-8, bytes beyond ASCII. */
void write_quoted(Writer *writer, const char *bytes, size_t length);

/* What has been written, ended with a NUL. */
const char *writer_string(const Writer *writer);
