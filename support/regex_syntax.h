/* Patterns are written in RE2's syntax, as DuckDB's are, and run by PCRE2. */
#pragma once

#include "templates/machine.h"

#include <stddef.h>

/* No part of a pattern grows by more than this factor. */
enum { REGEX_GROWTH = 6 };

/* Writes a pattern that means to PCRE2 what this one means to RE2, and returns its length. */
size_t regex_translate(Text pattern, char *target);
