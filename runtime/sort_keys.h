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
    /* A zeroed layout has no bits, and leaves everything to `compare_rows`. */
    KeyField *fields;
    int field_count, bits;
    bool complete; /* rows with equal strings have equal keys */
} KeyLayout;

KeyLayout key_layout_start(const SortKey *keys, int key_count, int32_t rows);
/* Gives each key only the bits that its values need. `measures` are by key, and then
 * by piece of the rows. `fields` must have room for FIELDS_PER_KEY for each key. */
void key_layout_fit(KeyLayout *layout, const KeyMeasure *measures, int pieces);
/* Measures all the rows and fits the layout to them. `fields` is then a block of
 * the pool. Returns false when out of memory. */
bool key_layout_measure(KeyLayout *layout, int32_t rows, int pieces, const Resources *resources);

static inline int32_t item_row(const KeyLayout *layout, Item item)
{
    return row_of_item(item, layout->row_bits);
}

/* Whether rows that tie on this word and all before it have equal keys. */
static inline bool is_deciding_word(const KeyLayout *layout, int word)
{
    return layout->complete && (word + 1) * layout->word_bits >= layout->bits;
}

/* The first of `count` things that belongs to one of `pieces` even pieces. */
static inline int32_t piece_begin(int32_t count, int pieces, int64_t piece)
{
    return (int32_t)(count * piece / pieces);
}

/* Whether a word has bits of a field that the words before it have none of. */
bool starts_field(const KeyLayout *layout, int word);
/* Gives each item word number `word` of its row's string. Rows that are `scattered`
 * are prefetched. */
void encode_items(const KeyLayout *layout, int word, Item *items, int32_t count, bool scattered);
/* Compares the keys themselves, and then the row numbers. */
int compare_rows(const KeyLayout *layout, int32_t left, int32_t right);
