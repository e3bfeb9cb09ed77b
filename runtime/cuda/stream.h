/* Columns that stay in pinned host memory, and pass through the device a window
 * of rows at a time. While kernels read one window, the next is on its way. */
#pragma once

#include "runtime/cuda/site.h"

typedef struct {
    const char *pinned;
    size_t size;    /* of an element */
    void **binding; /* where the kernel's address for it goes */
    char *buffers[2];
} StreamedColumn;

typedef struct {
    int64_t begin, end;
} RowRange;

typedef struct {
    Site *site;
    LIST(StreamedColumn) columns;
    int64_t window_rows; /* the most in a window; whole tiles */
    RowRange current, coming;
    int turn;              /* the buffers that `coming` goes to */
    double waited_seconds; /* for which kernels stood idle, waiting for a window */
} Stream;

/* Makes the buffers for the columns that have been listed, of which `rows` will be read. */
void stream_open(Stream *stream, int64_t rows);
/* Starts to copy the window that comes next. Kernels must be done with the one before `current`. */
void stream_fetch(Stream *stream, RowRange window);
/* Makes that window current: points the bindings to it, and has later kernels wait for it. */
void stream_advance(Stream *stream);
/* Kernels may still be queued. */
void stream_close(Stream *stream);
