/* Normalised sort keys: all the keys of a row as one string of bits, whose
 * order is the order of the rows. The string is never stored. The sort asks for
 * one word of it at a time, and only for rows that are still tied. */
#pragma once

#include "runtime/resources.h"
#include "templates/order.h"

typedef struct {
    Array values; /* text compares by unsigned bytes, and is followed by OVERREAD_BYTES */
    bool descending;
} SortKey;

enum { FIELDS_PER_KEY = 2 };

typedef struct {
    const SortKey *keys;
    int key_count;
    int row_bits, word_bits;
    KeyField *fields;
    int field_count;
    int64_t bits, last_key_begin;
    bool complete; /* once it is fitted; until then it leaves everything to comparisons */
} KeyLayout;

KeyLayout key_layout_start(const SortKey *keys, int key_count, int32_t rows);
/* Gives each key only the bits that its values need. `measures` are by key, and then
 * by piece of the rows. `fields` must have room for FIELDS_PER_KEY for each key. */
void key_layout_fit(KeyLayout *layout, const KeyMeasure *measures, int pieces);

/* Whether rows that tie on this word and all before it have equal keys. */
static inline bool is_deciding_word(const KeyLayout *layout, int64_t word)
{
    return layout->complete && (word + 1) * layout->word_bits >= layout->bits;
}
