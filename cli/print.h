/* Prints results as text. */
#pragma once

#include "include/tqp.h"

#include <stdio.h>

typedef struct {
    const char *name, *extension;
    /* Returns false when out of memory. A failed write is left in the stream. */
    bool (*print)(FILE *stream, tqp_result *result);
} Format;

/* Each returns null if there is no such format. */
const Format *format_named(const char *name);
/* By the extension. A null path, or one that has none, gets the table format. */
const Format *format_for_path(const char *path);
