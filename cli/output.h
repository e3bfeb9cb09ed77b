/* Where results go, and what Ctrl-C does to them. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;         /* as the user gave it; null for standard output */
    char final[PATH_MAX];     /* with links followed */
    char temporary[PATH_MAX]; /* empty if the stream is written directly */
    pthread_t watcher;
} Output;

/* From here to `output_close`, Ctrl-C removes the unfinished file and ends the
 * process. Call it before any thread starts. Returns an exit status. */
int output_open(Output *output, const char *path);
/* Puts the file in place if `status` is success, and else removes it. Returns the exit status. */
int output_close(Output *output, int status);
/* Reports a failed write to the stream, if there was one. Returns an exit status. */
int output_flush(FILE *stream, const char *path);
