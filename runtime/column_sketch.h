/* Estimates the number of distinct values, within about 3%, in a kilobyte (HyperLogLog).
 *
 * The top bits of a value's hash choose a register, which keeps the longest run
 * of zeros seen in the other bits. A run of n takes about 2^n values to turn up. */
#pragma once

#include "support/type.h"
#include "templates/hash.h"

enum { SKETCH_BITS = 10, SKETCH_REGISTERS = 1 << SKETCH_BITS };

/* A zeroed sketch is empty. */
typedef struct {
    uint8_t registers[SKETCH_REGISTERS];
} Sketch;

static inline void sketch_add(Sketch *sketch, uint64_t hash)
{
    uint8_t *longest = &sketch->registers[hash >> (64 - SKETCH_BITS)];
    uint8_t run = (uint8_t)(__builtin_clzll(hash << SKETCH_BITS | SKETCH_REGISTERS / 2) + 1);
    if (run > *longest)
        *longest = run;
}

/* Unlike `hash_text`, reads nothing past the text, which may lie in a caller's memory. */
uint64_t sketch_hash_text(Text text);
double sketch_estimate(const Sketch *sketch);

/* Where a pass over every value would cost too much: a rough estimate from the hashes of up to
 * SAMPLE_LIMIT of a column's `values`, drawn at random. `range` may be empty. */
enum { SAMPLE_LIMIT = 4096 };
double sample_estimate(const uint64_t *hashes, int count, int64_t values, Range range);
