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

/* Longer strings are cut, and rows that tie on them are compared in full. */
enum { KEY_BIT_LIMIT = 512, FIELDS_PER_KEY = 2 };

typedef struct {
    const SortKey *keys;
    int key_count;
    int row_bits, word_bits;
    /* A zeroed layout has no bits, and leaves everything to comparisons. */
    KeyField *fields;
    int field_count, bits;
    bool complete; /* rows with equal strings have equal keys */
} KeyLayout;

KeyLayout key_layout_start(const SortKey *keys, int key_count, int32_t rows);
/* Gives each key only the bits that its values need. `measures` are by key, and then
 * by piece of the rows. `fields` must have room for FIELDS_PER_KEY for each key. */
void key_layout_fit(KeyLayout *layout, const KeyMeasure *measures, int pieces);

/* Whether rows that tie on this word and all before it have equal keys. */
static inline bool is_deciding_word(const KeyLayout *layout, int word)
{
    return layout->complete && (word + 1) * layout->word_bits >= layout->bits;
}
