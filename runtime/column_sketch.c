#include "runtime/column_sketch.h"

#include <math.h>
#include <string.h>

static uint64_t load(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Covers all of a text of up to eight bytes with loads that overlap, and the end of any other. */
static uint64_t last_word(Text text)
{
    const char *end = text.bytes + text.length;
    if (text.length >= 8)
        return load(end - 8, 8);
    if (text.length >= 4)
        return load(text.bytes, 4) << 32 | load(end - 4, 4);
    return load(text.bytes, 1) << 16 | load(text.bytes + text.length / 2, 1) << 8 |
           load(end - 1, 1);
}

uint64_t sketch_hash_text(Text text)
{
    uint64_t hash = sketch_mix((uint64_t)text.length);
    for (int64_t offset = 0; offset + 8 < text.length; offset += 8) {
        hash = (hash ^ load(text.bytes + offset, 8)) * UINT64_C(0xD6E8FEB86659FD93);
        hash ^= hash >> 29;
    }
    return text.length > 0 ? sketch_mix(hash ^ last_word(text)) : hash;
}

double sketch_estimate(const Sketch *sketch)
{
    const double registers = SKETCH_REGISTERS;
    double sum = 0;
    int untouched = 0;
    for (int index = 0; index < SKETCH_REGISTERS; index++) {
        sum += 1 / (double)(UINT64_C(1) << sketch->registers[index]);
        untouched += sketch->registers[index] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;
    /* With few values, the share of untouched registers says more. */
    if (estimate <= 2.5 * registers && untouched > 0)
        return registers * log(registers / untouched);
    return estimate;
}
