/* Packing texts for a journey, on the host or by the kernels of move.cu. Their
 * bytes are laid end to end, and new views point to where those will arrive. */
#pragma once

#include "templates/primitives.h"

typedef struct {
    const Text *texts;
    int64_t count;
    int64_t *offsets; /* measuring writes the lengths, and packing reads their prefix sums */
    char *bytes;
    const char *destination; /* of `bytes` */
    Text *views;
} TextPacking;

static inline void measure_text(const TextPacking *job, int64_t row)
{
    job->offsets[row] = job->texts[row].length;
}

/* An accumulator that has seen no row stays null. */
static inline void pack_text(const TextPacking *job, int64_t row)
{
    Text text = job->texts[row];
    if (text.bytes) {
        bytes_copy(job->bytes + job->offsets[row], text.bytes, text.length);
        text.bytes = job->destination + job->offsets[row];
    }
    job->views[row] = text;
}
