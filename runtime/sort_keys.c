#include "runtime/sort_keys.h"

#include "runtime/table/column_arrays.h"
#include "support/arena.h"
#include "templates/binary.h"

/* A word of text may start in the middle of a byte, and must still be one load. */
enum { WORD_BIT_LIMIT = 56 };

KeyLayout key_layout_start(const SortKey *keys, int key_count, int32_t rows)
{
    int row_bits = bit_length((Uint128)rows);
    return (KeyLayout){.keys = keys,
                       .key_count = key_count,
                       .row_bits = row_bits,
                       .word_bits = MIN(64 - row_bits, WORD_BIT_LIMIT)};
}

static void add_field(KeyLayout *layout, const SortKey *key, KeyFieldKind kind, Int128 base,
                      int64_t bits)
{
    if (bits == 0)
        return;
    layout->fields[layout->field_count++] = (KeyField){
        base, key->values.data, key->values.type, key->descending, kind, layout->bits, bits};
    layout->bits += bits;
}

static void add_key(KeyLayout *layout, const SortKey *key, const KeyMeasure *measures, int pieces)
{
    KeyMeasure whole = measures[0];
    for (int piece = 1; piece < pieces; piece++)
        whole = joined_measures(whole, measures[piece]);
    Range range = {whole.minimum, whole.maximum};
    int64_t shared = whole.shared_bytes;
    bool text = key->values.type == MACHINE_TEXT;
    if (text)
        add_field(layout, key, FIELD_TEXT_BYTES, shared, 8 * ((int64_t)range.maximum - shared));
    add_field(layout, key, text ? FIELD_TEXT_LENGTH : FIELD_INTEGER, range.minimum,
              bit_length(range_span(range)));
}

void key_layout_fit(KeyLayout *layout, const KeyMeasure *measures, int pieces)
{
    layout->complete = true;
    for (int key = 0; key < layout->key_count; key++, measures += pieces) {
        layout->last_key_begin = layout->bits;
        add_key(layout, &layout->keys[key], measures, pieces);
    }
}
