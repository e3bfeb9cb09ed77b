/* The shell's own commands. Each is a line that starts with a dot, where a statement could start.
 * The rest of the line is its one argument. */
#pragma once

#include "cli/shell/shell.h"

typedef enum { TAKES_NOTHING, TAKES_CHOICE, TAKES_LIMIT, TAKES_TABLE, TAKES_FILE } ArgumentKind;

typedef struct {
    const char *name;
    ArgumentKind kind;
    const char *argument; /* as .help shows it, which for a choice is its words between bars */
    const char *help;
    int (*run)(Shell *shell, const char *argument);
} DotCommand;

/* It ends with a null name. */
extern const DotCommand dot_commands[];

bool is_dot_command(const char *line, size_t length);
/* Returns null if there is none of that name, which includes the dot. */
const DotCommand *find_dot_command(const char *name, size_t length);
/* Runs the source's pending line. Returns an exit status. */
int run_dot_command(const Source *source);
