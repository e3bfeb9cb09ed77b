#include "runtime/sort_keys.h"

#include "runtime/column_arrays.h"
#include "runtime/cpu/prefetch.h"
#include "support/arena.h"
#include "templates/templates.h"

/* A word of text may start in the middle of a byte, and must still be one load. */
enum { WORD_BIT_LIMIT = 56, ENCODED_TOGETHER = 256 };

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

static inline int64_t shared_prefix(const char *left, const char *right, int64_t limit)
{
    for (int64_t offset = 0; offset < limit; offset += 8) {
        uint64_t difference = bytes_word(left + offset) ^ bytes_word(right + offset);
        if (difference)
            return MIN(offset + bits_trailing_zeros(difference) / 8, limit);
    }
    return limit;
}

static KeyMeasure measure_texts(const Text *texts, int32_t begin, int32_t end)
{
    int64_t shortest = INT64_MAX, longest = 0, shared = texts[0].length;
    for (int32_t row = begin; row < end; row++) {
        Text text = texts[row];
        shortest = MIN(shortest, text.length);
        longest = MAX(longest, text.length);
        shared = shared_prefix(text.bytes, texts[0].bytes, MIN(shared, text.length));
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

bool starts_field(const KeyLayout *layout, int word)
{
    int begin = word * layout->word_bits;
    for (int number = 0; number < layout->field_count; number++) {
        const KeyField *field = &layout->fields[number];
        if (field->begin >= begin && field->begin < begin + layout->word_bits &&
            field->kind != FIELD_TEXT_LENGTH)
            return true;
    }
    return false;
}

static void prefetch_words(const KeyLayout *layout, int word, const Item *items, int32_t count)
{
    int row_bits = layout->row_bits;
    for (int number = 0; number < layout->field_count; number++) {
        KeyField field = layout->fields[number];
        FieldSlice slice = field_slice(field, word, layout->word_bits, row_bits);
        if (slice.begin >= slice.end)
            continue;
        size_t size = machine_size(field.type);
        for (int32_t index = 0; index < count; index++)
            prefetch((const char *)field.values +
                               (size_t)row_of_item(items[index], row_bits) * size);
        int64_t offset = (int64_t)field.base + slice.begin / 8;
        const Text *texts = field.values;
        for (int32_t index = 0; field.kind == FIELD_TEXT_BYTES && index < count; index++)
            prefetch(texts[row_of_item(items[index], row_bits)].bytes + offset);
    }
}

typedef struct {
    FieldSlice slice;
    int row_bits;
    Item *items;
    int32_t count;
} Encoding;

SPECIALISED void encode_as(KeyFieldKind kind, MachineType type, KeyField field, Encoding job)
{
    field.kind = kind;
    field.type = type;
    for (int32_t index = 0; index < job.count; index++)
        job.items[index] |=
            slice_of_row(field, job.slice, row_of_item(job.items[index], job.row_bits));
}

static void encode_field(KeyField field, Encoding job)
{
    if (field.kind == FIELD_TEXT_BYTES)
        encode_as(FIELD_TEXT_BYTES, MACHINE_TEXT, field, job);
    else if (field.type == MACHINE_I64)
        encode_as(FIELD_INTEGER, MACHINE_I64, field, job);
    else if (field.type == MACHINE_I32)
        encode_as(FIELD_INTEGER, MACHINE_I32, field, job);
    else
        encode_as(field.kind, field.type, field, job);
}

void encode_items(const KeyLayout *layout, int word, Item *items, int32_t count, bool scattered)
{
    int row_bits = layout->row_bits;
    for (int32_t length; count > 0; items += length, count -= length) {
        length = MIN(count, ENCODED_TOGETHER);
        if (scattered)
            prefetch_words(layout, word, items, length);
        for (int32_t index = 0; index < length; index++)
            items[index] = (Item)row_of_item(items[index], row_bits);
        for (int number = 0; number < layout->field_count; number++) {
            FieldSlice slice =
                field_slice(layout->fields[number], word, layout->word_bits, row_bits);
            if (slice.begin < slice.end)
                encode_field(layout->fields[number], (Encoding){slice, row_bits, items, length});
        }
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
