/* Standard input and other pipes can be read only once, and only forward. Their bytes are
 * copied to a temporary file, which has no name and so vanishes however the process ends. */
#pragma once

#include "formats/module.h"

typedef struct {
    int descriptor;
    char path[32]; /* by which it can be opened again; empty if there is no copy */
} Spool;

/* Whether the path is "-" or "/dev/stdin", or names a pipe. */
bool needs_spool(const char *path);
/* Reads to the end. The spool must be released even after a failure. */
bool spool_fill(Spool *spool, const char *path, const ReadContext *context, Error *error);
/* Accepts a spool that is all zero. */
void spool_release(Spool *spool);
/* Puts the original's path in place of the copy's, in a message. */
void spool_rename_in(const Spool *spool, const char *path, Error *error);
