/* Encodes a frame's text with a dictionary that all threads fill at once.
 *
 * A search takes no lock. Only an addition does, and it publishes its slot last. The first chunk
 * goes alone: it usually has every text, so that codes are the same from one query to the next,
 * or else so many that no thread need be woken to learn that they do not fit. */

#include "runtime/frame_scan.h"

#include "support/utf8.h"

#include <pthread.h>
#include <string.h>

enum { SLOT_BITS = 16, SHORT_BYTES = 16, CODE_LIMIT = INT16_MAX, NO_CODE = -1 };

/* All of a short text, padded with zeros. Of any other, its start and its hash. */
typedef struct {
    uint64_t words[2];
} Key;

typedef struct {
    Key key;
    Text text;
} Entry;

typedef struct {
    const Scan *scan;
    pthread_mutex_t lock;
    int count;
    _Atomic uint16_t slots[1 << SLOT_BITS]; /* 1 plus a code, or 0 */
    Entry entries[CODE_LIMIT];
} Encoder;

/* Reading on within a page is safe, and spares a branch on the length, which cannot be predicted.
 */
static inline __attribute__((no_sanitize("address", "thread"))) Key short_key(Text text)
{
    typedef uint64_t Word __attribute__((aligned(1), may_alias));
    Key key = {{0, 0}};
    if (text.length == 0)
        return key;
    if ((uintptr_t)text.bytes % SMALLEST_PAGE_BYTES > SMALLEST_PAGE_BYTES - SHORT_BYTES) {
        Key copy = key;
        memcpy(&copy, text.bytes, (size_t)text.length);
        return copy;
    }
    const Word *words = (const Word *)text.bytes;
    const Word *masks = (const Word *)((const char *)key_tail_masks + SHORT_BYTES - text.length);
    return (Key){{words[0] & masks[0], words[1] & masks[1]}};
}

static inline Key key_of(Text text)
{
    return text.length <= SHORT_BYTES ? short_key(text)
                                      : (Key){{bytes_word(text.bytes), sketch_hash_text(text)}};
}

/* Returns the code, or else NO_CODE and the empty slot where it belongs. */
static inline int search(const Encoder *encoder, Key key, Text text, uint16_t *slot)
{
    uint64_t mixed = hash_pair((uint64_t)text.length, key.words[0], key.words[1]);
    for (*slot = (uint16_t)(mixed * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS));; ++*slot) {
        int code = atomic_load_explicit(&encoder->slots[*slot], memory_order_acquire) - 1;
        if (code == NO_CODE)
            return code;
        const Entry *entry = &encoder->entries[code];
        if (entry->key.words[0] == key.words[0] && entry->key.words[1] == key.words[1] &&
            entry->text.length == text.length &&
            (text.length <= SHORT_BYTES ||
             memcmp(entry->text.bytes, text.bytes, (size_t)text.length) == 0))
            return code;
    }
}

static __attribute__((noinline)) int add(Encoder *encoder, Key key, Text text)
{
    const Column *column = encoder->scan->column;
    if (text.length > TEXT_LENGTH_LIMIT ||
        (column->definition.type.kind == TYPE_TEXT && !is_valid_utf8(text)))
        return NO_CODE;
    pthread_mutex_lock(&encoder->lock);
    uint16_t slot;
    int code = search(encoder, key, text, &slot);
    if (code == NO_CODE && encoder->count < dictionary_capacity(column->resources)) {
        code = encoder->count++;
        encoder->entries[code] = (Entry){key, text};
        atomic_store_explicit(&encoder->slots[slot], (uint16_t)(code + 1), memory_order_release);
    }
    pthread_mutex_unlock(&encoder->lock);
    return code;
}

static bool encode_piece(Encoder *encoder, Piece piece, int16_t *restrict codes)
{
    const Text *texts = piece.values;
    for (int index = 0; index < piece.count; index++) {
        codes[index] = 0;
        if (!piece_is_valid(piece, index))
            continue;
        Text text = texts[index];
        if (text.length < 0)
            return false;
        Key key = key_of(text);
        uint16_t slot;
        int code = search(encoder, key, text, &slot);
        if (code == NO_CODE)
            code = add(encoder, key, text);
        if (code == NO_CODE)
            return false;
        codes[index] = (int16_t)code;
    }
    return true;
}

/* The codes of the entries of one Arrow dictionary, as far as a task has met them. */
typedef struct {
    const struct ArrowArray *dictionary;
    int16_t codes[CODE_LIMIT];
} Translation;

/* Returns whether there is one for the selection. */
static bool open_translation(Translation *translation, const Selection *selection)
{
    const struct ArrowArray *dictionary = selection->array;
    if (!selection->positions || dictionary->length == 0 || dictionary->length > CODE_LIMIT)
        return false;
    if (translation->dictionary != dictionary)
        memset(translation->codes, NO_CODE, (size_t)dictionary->length * sizeof(int16_t));
    translation->dictionary = dictionary;
    return true;
}

/* Returns whether every code was known. */
static bool translate(const Translation *translation, const Selection *selection,
                      int16_t *restrict codes)
{
    int signs = 0;
    for (int index = 0; index < selection->count; index++) {
        int keep = selection->has_validity ? -selection->validity[index] : -1;
        codes[index] = (int16_t)(translation->codes[selection->positions[index]] & keep);
        signs |= codes[index];
    }
    return signs >= 0;
}

static bool encode_selection(Encoder *encoder, ArrowReader *reader, Translation *translation,
                             int16_t *codes)
{
    bool translates = open_translation(translation, &reader->selection);
    if (translates && translate(translation, &reader->selection, codes))
        return true;
    Piece piece;
    if (!arrow_reader_decode(reader, &piece) || !encode_piece(encoder, piece, codes))
        return false;
    for (int index = 0; translates && index < piece.count; index++)
        if (piece_is_valid(piece, index))
            translation->codes[piece.numbers[index]] = codes[index];
    return true;
}

static bool visit_texts(void *context, Cursor *cursor)
{
    Encoder *encoder = context;
    int16_t *codes = encoder->scan->column->now.parts[PART_VALUES].data;
    const Selection *selection = &cursor->reader.selection;
    Translation translation;
    translation.dictionary = NULL;
    while (cursor_advance(cursor)) {
        if (!cursor_select(cursor) ||
            !encode_selection(encoder, &cursor->reader, &translation, codes + cursor->row))
            return false;
        cursor_store_nulls(cursor, selection->has_validity ? selection->validity : NULL);
    }
    return true;
}

static bool store_entries(const Encoder *encoder)
{
    const Scan *scan = encoder->scan;
    Text texts[PIECE_ROWS];
    for (int begin = 0; begin < encoder->count; begin += PIECE_ROWS) {
        int count = MIN(encoder->count - begin, PIECE_ROWS);
        for (int index = 0; index < count; index++)
            texts[index] = encoder->entries[begin + index].text;
        if (!column_append_entries(scan->column, texts, count))
            return false;
    }
    for (int64_t chunk = 0; encoder->count > 0 && chunk < scan->chunks; chunk++)
        scan->tallies[chunk].range = (Range){0, encoder->count - 1};
    return scan_set_ranges(scan);
}

bool scan_dictionary(const Scan *scan)
{
    Encoder *encoder = memory_allocate(scan->column->memory, sizeof *encoder);
    if (!encoder)
        return false;
    memset(encoder, 0, offsetof(Encoder, entries));
    encoder->scan = scan;
    pthread_mutex_init(&encoder->lock, NULL);
    bool encoded = scan_allocate(scan, PART_VALUES, MACHINE_I16, scan->rows) &&
                   scan_chunks(scan, 0, 1, visit_texts, encoder) &&
                   scan_chunks(scan, 1, scan->chunks, visit_texts, encoder) &&
                   store_entries(encoder);
    pthread_mutex_destroy(&encoder->lock);
    memory_free(scan->column->memory, encoder);
    return encoded;
}
