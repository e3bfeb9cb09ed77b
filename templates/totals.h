/* What one row adds to running totals, on any device. */
#pragma once

#include "templates/arrays.h"
#include "templates/primitives.h"

typedef struct {
    const void *values;
    MachineType type; /* an integer, or text, which counts its bytes */
    int64_t rows;
    void *totals; /* rows + 1 of them, which wrap around */
    char *bytes;  /* of all the texts, end to end */
} Totalling;

static inline Uint128 totalled_value(const Totalling *job, int64_t row)
{
    if (job->type == MACHINE_TEXT)
        return (Uint128)((const Text *)job->values)[row].length;
    return (Uint128)integer_at(job->type, job->values, row);
}

/* The totals must be complete. */
static inline void place_totalled_text(const Totalling *job, int64_t row)
{
    Text text = ((const Text *)job->values)[row];
    bytes_copy(job->bytes + ((const int64_t *)job->totals)[row], text.bytes, text.length);
}
