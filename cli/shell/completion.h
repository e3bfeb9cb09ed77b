/* What Tab offers. */
#pragma once

#include "cli/shell/shell.h"

/* A Completer, whose context is the Source that holds the statement's earlier lines. */
void complete(void *source, const char *line, size_t cursor, Candidates *candidates);
