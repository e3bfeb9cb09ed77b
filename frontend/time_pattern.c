#include "frontend/time_pattern.h"

#include "support/writer.h"
#include "templates/time_pattern.h"

#include <string.h>

static const char plain_specifiers[] = "aAbBdfgGHIjmMnpSuUVwWyYzZ";
static const char unpadded_specifiers[] = "dHIjmMSy";
static const char unreadable_specifiers[] = "nZ";

/* What a specifier abbreviates, or null. */
static const char *spelled_out(PatternItem item)
{
    switch (item.padded ? item.byte : 0) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'x': return "%Y-%m-%d";
    case 'X':
    case 'T': return "%H:%M:%S";
    case 'h': return "%b";
    default: return NULL;
    }
}

static void check_specifier(Arena *arena, PatternItem item, bool for_reading, Span span)
{
    if (!item.byte)
        fail(arena, ERROR_QUERY, span, "a pattern cannot end with %%");
    if (!strchr(item.padded ? plain_specifiers : unpadded_specifiers, item.byte))
        fail(arena, ERROR_QUERY, span, "there is no specifier %%%s%c for times",
             item.padded ? "" : "-", (uint8_t)item.byte < 0x80 ? item.byte : '?');
    if (for_reading && strchr(unreadable_specifiers, item.byte))
        fail(arena, ERROR_UNSUPPORTED, span, "%%%c is not supported in strptime", item.byte);
}

TimePattern bind_time_pattern(Arena *arena, const char *pattern, bool for_reading, Span span)
{
    if (!*pattern)
        fail(arena, ERROR_QUERY, span, "a pattern cannot be empty");
    Writer out = {.arena = arena};
    bool has_offset = false;
    for (Scanner scanner = {pattern, pattern + strlen(pattern)}; !scanner_done(&scanner);) {
        const char *start = scanner.next;
        PatternItem item = pattern_next(&scanner);
        if (item.is_specifier && spelled_out(item)) {
            write_string(&out, spelled_out(item));
            continue;
        }
        if (item.is_specifier)
            check_specifier(arena, item, for_reading, span);
        has_offset |= item.is_specifier && item.byte == 'z';
        write_bytes(&out, start, (size_t)(scanner.next - start));
    }
    return (TimePattern){writer_string(&out), has_offset};
}
