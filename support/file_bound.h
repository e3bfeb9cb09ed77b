/* What a query tells the reader of a file about the rows that it has no use for. */
#pragma once

#include "templates/machine.h"

/* Allows a reader to leave out the rows that, in one of the files' columns, are NULL or lie outside
 * the limits. These are inclusive, and of the column's SQL type. NaN is above all numbers, and
 * texts compare by their bytes. Rows are left out only if that saves work, so filters must stay. */
typedef struct {
    int column;
    bool has_least, has_greatest;
    Scalar least, greatest;
} FileBound;
