/* Prints results as text. */
#pragma once

#include "include/tqp.h"

#include <stdatomic.h>
#include <stdio.h>

/* The most of a table that is shown. */
typedef struct {
    int64_t rows, width;
} Fit;

typedef struct {
    FILE *stream;
    const Fit *fit;                 /* null to print a table whole, without types or counts */
    const atomic_bool *interrupted; /* once it is set, no more rows are printed */
} Display;

typedef struct {
    const char *name, *extension;
    /* Returns false when out of memory. A failed write is left in the stream. */
    bool (*print)(const Display *display, tqp_result *result);
} Format;

/* It ends with a null name. */
extern const Format formats[];

/* Each returns null if there is no such format. */
const Format *format_named(const char *name);
/* By the extension. A null path, or one that has none, gets the table format. */
const Format *format_for_path(const char *path);
