/* An integer contributes its distance from the least value. A text contributes
 * its bytes after the prefix that all share, padded with zeros to the longest,
 * and then its length, which tells "a" from "a\0". A descending key has its bits
 * inverted. A key whose values are all equal contributes nothing. */

#include "runtime/cpu/sort_keys.h"

#include "runtime/column_arrays.h"
#include "support/arena.h"
#include "templates/hash.h"
#include "templates/templates.h"

#include <string.h>

/* A word of text may start in the middle of a byte, and must still be one load. */
enum { WORD_BIT_LIMIT = 56, ENCODED_TOGETHER = 1024 };

/* Of integers, or of the lengths of texts. */
typedef struct {
    Range range;
    int64_t shared_bytes;
} Measure;

typedef struct {
    const KeyLayout *layout;
    int32_t rows;
    int pieces;
    Measure *measures; /* by key, then by piece */
} Measuring;

static int bits_for(Uint128 value)
{
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    return high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
}

KeyLayout key_layout_start(const SortKey *keys, int key_count, int32_t rows)
{
    int row_bits = bits_for((Uint128)rows);
    return (KeyLayout){.keys = keys,
                       .key_count = key_count,
                       .row_bits = row_bits,
                       .word_bits = MIN(64 - row_bits, WORD_BIT_LIMIT)};
}

static Measure measure_texts(const Text *texts, int32_t begin, int32_t end)
{
    int64_t shortest = INT64_MAX, longest = 0, shared = texts[0].length;
    for (int32_t row = begin; row < end; row++) {
        Text text = texts[row];
        shortest = MIN(shortest, text.length);
        longest = MAX(longest, text.length);
        shared = MIN(shared, text.length);
        while (shared > 0 && memcmp(text.bytes, texts[0].bytes, (size_t)shared) != 0)
            shared = shared > KEY_BIT_LIMIT ? shared / 2 : shared - 1;
    }
    return (Measure){{shortest, longest}, shared};
}

static bool measure_piece(void *context, int worker, int64_t task)
{
    (void)worker;
    const Measuring *measuring = context;
    Array values = measuring->layout->keys[task / measuring->pieces].values;
    int32_t begin = piece_begin(measuring->rows, measuring->pieces, task % measuring->pieces);
    int32_t end = piece_begin(measuring->rows, measuring->pieces, task % measuring->pieces + 1);
    if (values.type == MACHINE_TEXT) {
        measuring->measures[task] = measure_texts(values.data, begin, end);
    } else {
        const void *first = element_at(values.type, values.data, begin);
        measuring->measures[task] =
            (Measure){bound_integers(values.type, first, NULL, end - begin), 0};
    }
    return true;
}

static void add_field(KeyLayout *layout, const SortKey *key, KeyFieldKind kind, Int128 base,
                      int64_t bits)
{
    if (bits == 0 || !layout->complete)
        return;
    int kept = (int)(kind == FIELD_TEXT_BYTES ? MIN(bits, KEY_BIT_LIMIT - layout->bits) : bits);
    layout->fields[layout->field_count++] = (KeyField){base, key, kind, layout->bits, kept};
    layout->complete = layout->bits + bits <= KEY_BIT_LIMIT;
    layout->bits += kept;
}

static void add_key(KeyLayout *layout, const SortKey *key, const Measure *measures, int pieces)
{
    Range range = measures[0].range;
    int64_t shared = measures[0].shared_bytes;
    for (int piece = 1; piece < pieces; piece++) {
        range = range_union(range, measures[piece].range);
        shared = MIN(shared, measures[piece].shared_bytes);
    }
    bool text = key->values.type == MACHINE_TEXT;
    if (text)
        add_field(layout, key, FIELD_TEXT_BYTES, shared, 8 * ((int64_t)range.maximum - shared));
    add_field(layout, key, text ? FIELD_TEXT_LENGTH : FIELD_INTEGER, range.minimum,
              bits_for(range_span(range)));
}

bool key_layout_measure(KeyLayout *layout, int32_t rows, int pieces, const Resources *resources)
{
    size_t key_count = (size_t)layout->key_count;
    Measure *measures =
        memory_allocate(resources->memory, key_count * (size_t)pieces * sizeof *measures);
    layout->fields = memory_allocate(resources->memory, 2 * key_count * sizeof(KeyField));
    bool allocated = measures && layout->fields;
    if (allocated) {
        Measuring measuring = {layout, rows, pieces, measures};
        parallel_for(pieces > 1 ? resources->threads : NULL, (int64_t)key_count * pieces,
                     measure_piece, &measuring);
        layout->complete = true;
        for (size_t key = 0; key < key_count; key++)
            add_key(layout, &layout->keys[key], &measures[key * (size_t)pieces], pieces);
    }
    memory_free(resources->memory, measures);
    return allocated;
}

/* Eight bytes of a text, the first on top, with zeros past its end. */
static uint64_t text_word(Text text, int64_t offset)
{
    return offset < text.length ? __builtin_bswap64(key_text_word(text, offset)) : 0;
}

/* Bits [begin, end) of a field, counted from its top, are the low bits of the result. */
static inline uint64_t field_bits(KeyField field, Array values, int begin, int end, int32_t row)
{
    const Text *texts = values.data;
    if (field.kind == FIELD_TEXT_BYTES)
        return text_word(texts[row], (int64_t)field.base + begin / 8) >>
               (64 - (end - begin / 8 * 8));
    if (values.type == MACHINE_I128)
        return (uint64_t)((((const Uint128 *)values.data)[row] - (Uint128)field.base) >>
                          (field.bits - end));
    int64_t value = field.kind == FIELD_TEXT_LENGTH
                        ? texts[row].length
                        : narrow_integer_at(values.type, values.data, row);
    return ((uint64_t)value - (uint64_t)field.base) >> (field.bits - end);
}

static void encode_field(KeyLayout layout, KeyField field, int word, Item *items, int32_t count)
{
    int word_end = (word + 1) * layout.word_bits - field.begin;
    int begin = MAX(word_end - layout.word_bits, 0), end = MIN(word_end, field.bits);
    if (begin >= end)
        return;
    Array values = field.key->values;
    uint64_t mask = (UINT64_C(1) << (end - begin)) - 1;
    uint64_t inversion = field.key->descending ? mask : 0;
    int shift = layout.row_bits + word_end - end;
    for (int32_t index = 0; index < count; index++) {
        uint64_t bits = field_bits(field, values, begin, end, item_row(&layout, items[index]));
        items[index] |= ((bits & mask) ^ inversion) << shift;
    }
}

void encode_items(const KeyLayout *layout, int word, Item *items, int32_t count)
{
    for (int32_t length; count > 0; items += length, count -= length) {
        length = MIN(count, ENCODED_TOGETHER);
        for (int32_t index = 0; index < length; index++)
            items[index] = (Item)item_row(layout, items[index]);
        for (int field = 0; field < layout->field_count; field++)
            encode_field(*layout, layout->fields[field], word, items, length);
    }
}

static int compare_values(Array values, int32_t left, int32_t right)
{
    const Text *texts = values.data;
    if (values.type == MACHINE_TEXT)
        return tqp_text_compare(&texts[left], &texts[right]);
    Int128 first = integer_at(values.type, values.data, left);
    Int128 second = integer_at(values.type, values.data, right);
    return (first > second) - (first < second);
}

int compare_rows(const KeyLayout *layout, int32_t left, int32_t right)
{
    for (int index = 0; index < layout->key_count; index++) {
        int order = compare_values(layout->keys[index].values, left, right);
        if (order != 0)
            return layout->keys[index].descending ? -order : order;
    }
    return (left > right) - (left < right);
}
