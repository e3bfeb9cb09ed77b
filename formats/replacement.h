/* A file that takes the place of another only once it is whole.
 *
 * It is made in the same folder, without a name where the file system allows, so that nothing is
 * left behind even if the process is killed. Once written it gets a hidden name, which no glob or
 * folder reads, and in the end it is renamed. A device or a pipe is written directly. */
#pragma once

#include "support/error.h"

typedef struct {
    const char *path; /* as the user gave it */
    int descriptor;   /* -1 when it is not open */
    bool replaces;
    char *final;  /* with links followed; null if it is written directly */
    char *hidden; /* null while it has no name */
} Replacement;

/* After this, whatever it returns, `replacement_release` must follow. */
bool replacement_open(Replacement *file, const char *path, Error *error);
/* Ends the writing. All that can well fail does so here, so that several files can be
 * closed first and committed after. */
bool replacement_close(Replacement *file, Error *error);
bool replacement_commit(Replacement *file, Error *error);
/* Removes the file, unless it was committed. */
void replacement_release(Replacement *file);

/* Reports `errno`, as a failure to write `path`. Returns false. */
bool write_error(const char *path, Error *error);
