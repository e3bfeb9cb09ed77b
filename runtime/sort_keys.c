#include "runtime/sort_keys.h"

#include "runtime/column_arrays.h"
#include "support/arena.h"
#include "templates/templates.h"

#include <string.h>

/* A word of text may start in the middle of a byte, and must still be one load. */
enum { WORD_BIT_LIMIT = 56, ENCODED_TOGETHER = 1024 };

typedef struct {
    const KeyLayout *layout;
    int32_t rows;
    int pieces;
    KeyMeasure *measures; /* by key, then by piece */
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

static KeyMeasure measure_texts(const Text *texts, int32_t begin, int32_t end)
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
    return (KeyMeasure){shortest, longest, shared};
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
        Range range = bound_integers(values.type, first, NULL, end - begin);
        measuring->measures[task] = (KeyMeasure){range.minimum, range.maximum, 0};
    }
    return true;
}

static void add_field(KeyLayout *layout, const SortKey *key, KeyFieldKind kind, Int128 base,
                      int64_t bits)
{
    if (bits == 0 || !layout->complete)
        return;
    int kept = (int)(kind == FIELD_TEXT_BYTES ? MIN(bits, KEY_BIT_LIMIT - layout->bits) : bits);
    layout->fields[layout->field_count++] = (KeyField){
        base, key->values.data, key->values.type, key->descending, kind, layout->bits, kept};
    layout->complete = layout->bits + bits <= KEY_BIT_LIMIT;
    layout->bits += kept;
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
              bits_for(range_span(range)));
}

void key_layout_fit(KeyLayout *layout, const KeyMeasure *measures, int pieces)
{
    layout->complete = true;
    for (int key = 0; key < layout->key_count; key++, measures += pieces)
        add_key(layout, &layout->keys[key], measures, pieces);
}

bool key_layout_measure(KeyLayout *layout, int32_t rows, int pieces, const Resources *resources)
{
    size_t key_count = (size_t)layout->key_count;
    KeyMeasure *measures =
        memory_allocate(resources->memory, key_count * (size_t)pieces * sizeof *measures);
    layout->fields =
        memory_allocate(resources->memory, FIELDS_PER_KEY * key_count * sizeof(KeyField));
    bool allocated = measures && layout->fields;
    if (allocated) {
        Measuring measuring = {layout, rows, pieces, measures};
        parallel_for(pieces > 1 ? resources->threads : NULL, (int64_t)key_count * pieces,
                     measure_piece, &measuring);
        key_layout_fit(layout, measures, pieces);
    }
    memory_free(resources->memory, measures);
    return allocated;
}

static void encode_field(KeyLayout layout, KeyField field, int word, Item *items, int32_t count)
{
    FieldSlice slice = field_slice(field, word, layout.word_bits, layout.row_bits);
    if (slice.begin >= slice.end)
        return;
    for (int32_t index = 0; index < count; index++)
        items[index] |= slice_of_row(field, slice, item_row(&layout, items[index]));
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
