/* What the parts of the shell share. */
#pragma once

#include "cli/printer.h"
#include "cli/shell/editor.h"

enum { DEFAULT_MOST_ROWS = 40, AS_THE_TERMINAL = 0 };

typedef struct {
    Printer printer;
    Fit limits;       /* its width may be AS_THE_TERMINAL */
    bool fits_tables; /* to those limits */
    bool has_quit;
    int open_files; /* that are being read, each from within the last */
} Shell;

/* Input that comes a line at a time, and is run whenever a line ends a statement. */
typedef struct {
    Shell *shell;
    const char *name; /* for errors; null at the prompt */
    Editor *editor;   /* keeps what is run in its history; may be null */

    FILE *pending; /* writes the lines that have not run yet to `text` */
    char *text;
    size_t length;
    size_t settled; /* no later line can change the tokens before this */
    bool has_tokens, ends_in_semicolon;
    char unclosed; /* the first character of a string, name or comment that is open, or 0 */
    int32_t lines_before, lines;
} Source;

/* Each returns an exit status, having reported any failure. */

int source_open(Source *source, Shell *shell, const char *name);
void source_close(Source *source);
/* Takes whole lines. Those after a failure, or after .quit, are dropped. */
int source_feed(Source *source, const char *lines, size_t length);
/* Drops the lines that have not run, but keeps them in the history. */
void source_abandon(Source *source);

/* These run statements and dot commands up to the first that fails. The last needs no semicolon. */
int shell_run_stream(Shell *shell, FILE *stream, const char *name);
int shell_run_file(Shell *shell, const char *path);

/* Runs SQL and prints its results. */
int shell_print(Shell *shell, tqp_script script);
