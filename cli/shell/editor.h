/* Reads lines from the terminal, through libedit. */
#pragma once

#include "cli/shell/candidates.h"

typedef struct Editor Editor;

/* Offers the words that could stand at a place in the line. `candidates` comes zeroed. */
typedef void (*Completer)(void *context, const char *line, size_t cursor, Candidates *candidates);

/* `signals` is from `signals_open`. Returns null when out of memory. */
Editor *editor_open(int signals, Completer complete, void *context);
/* Accepts null. */
void editor_close(Editor *editor);

typedef enum { EDIT_ENTERED, EDIT_ABANDONED, EDIT_ENDED } Edit;

/* What was entered lasts until the next call. It is several lines if it was pasted, or taken from
 * the history. */
Edit editor_read(Editor *editor, const char *prompt, const char **lines);
/* Adds to the history, unless the text is blank. */
void editor_remember(Editor *editor, const char *text, size_t length);
