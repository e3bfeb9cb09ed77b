/* The patterns of strftime and strptime. */
#pragma once

#include "ir/expression.h"

typedef struct {
    const char *text; /* as templates/time_pattern.h wants it */
    bool has_offset;  /* whether %z is among its specifiers */
} TimePattern;

/* Fails at `span` if the pattern has a specifier that is unknown, or that cannot be read. */
TimePattern bind_time_pattern(Arena *arena, const char *pattern, bool for_reading, Span span);
