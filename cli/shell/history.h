/* The history, and the file that keeps it between sessions. */
#pragma once

#include <histedit.h>

/* Returns null when out of memory. The caller ends it with `history_end`. */
History *history_open(void);
/* Adds an entry, to the file as well. A file that cannot be used is left alone. */
void history_add(History *entries, const char *entry);
