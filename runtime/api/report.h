/* Errors as the user sees them. Nothing here allocates, since the error may be a lack of memory. */
#pragma once

#include "include/tqp_runtime.h"
#include "support/error.h"

/* Fills `out` unless it is null, with no position, and returns the error's status. */
tqp_status report_error(const Error *error, tqp_error *out);

/* Room for text, which is cut short when that runs out. */
typedef struct {
    char *next, *end;
} Page;

PRINTF_LIKE(2, 3) void page_print(Page *page, const char *format, ...);
/* Puts a stand-in for each character that a terminal would obey or mangle. */
void page_print_visibly(Page *page, const char *begin, const char *end);
/* "label: text" and a line break, or nothing if the text is empty. */
void page_print_line(Page *page, const char *label, const char *text);

typedef struct {
    int bytes;
    const char *stand_in; /* of width 1; null if the character can be shown */
} Character;

Character character_at(const char *at, const char *end);
