/* New text from pieces of old. Each template measures its result first, so that
 * it takes little more than that from the heap. */

#include "templates/text.h"

void tqp_text_concatenate(Text *result, TextHeap *heap, const Text *left, const Text *right)
{
    Text head = *left, tail = *right;
    char *target = text_allocate(result, heap, head.length + tail.length);
    if (target)
        text_append(text_append(target, head), tail);
}

void tqp_text_join(Text *result, TextHeap *heap, const Text *left, const Text *separator,
                   const Text *right)
{
    Text head = *left, middle = *separator, tail = *right;
    char *target = text_allocate(result, heap, head.length + middle.length + tail.length);
    if (target)
        text_append(text_append(text_append(target, head), middle), tail);
}

void tqp_text_replace(Text *result, TextHeap *heap, const Text *text, const Text *needle,
                      const Text *replacement)
{
    Text source = *text, from = *needle, to = *replacement;
    int64_t count = tqp_text_occurrences(&source, &from);
    if (count == 0) {
        *result = source;
        return;
    }
    char *target = text_allocate(result, heap, source.length + count * (to.length - from.length));
    if (!target)
        return;
    int64_t offset = 0;
    for (; count > 0; count--) {
        int64_t past = tqp_text_skip_past(&source, &from, offset);
        target = text_append(target, text_between(source.bytes, offset, past - from.length));
        target = text_append(target, to);
        offset = past;
    }
    text_append(target, text_between(source.bytes, offset, source.length));
}

/* Returns the length of the translation, and writes it unless `target` is null. */
static OUT_OF_LINE int64_t translate_characters(char *target, Text text, Text from, Text to)
{
    int64_t length = 0;
    for (int64_t offset = 0, next; offset < text.length; offset = next) {
        next = utf8_next(text, offset);
        Text character = text_between(text.bytes, offset, next);
        int64_t position = tqp_text_position(&from, &character);
        if (position > 0)
            tqp_text_substring(&character, &to, position, 1);
        if (target)
            text_append(target + length, character);
        length += character.length;
    }
    return length;
}

/* If only ASCII is replaced, and only by ASCII, other characters pass as bytes. Returns the length.
 */
static inline int64_t translate_bytes(char *target, Text text, Text from, Text to)
{
    int64_t length = 0;
    for (int64_t offset = 0; offset < text.length; offset++) {
        char byte = text.bytes[offset];
        uint64_t marks = window_first(window_match(from.bytes, 0xFF, (uint8_t)byte), from.length);
        int place = bits_trailing_zeros(marks | UINT64_C(1) << 63);
        char replacement = to.bytes[place];
        target[length] = (char)(marks ? replacement : byte);
        length += (marks == 0) | (place < to.length);
    }
    return length;
}

void tqp_text_translate(Text *result, TextHeap *heap, const Text *text, const Text *characters,
                        const Text *replacements)
{
    Text source = *text, from = *characters, to = *replacements;
    bool by_bytes = from.length > 0 && from.length <= MATCH_WINDOW &&
                    utf8_is_ascii(from.bytes, from.length) && utf8_is_ascii(to.bytes, to.length);
    int64_t room = by_bytes ? source.length : translate_characters(0, source, from, to);
    char *target = text_allocate(result, heap, room);
    if (target)
        result->length = by_bytes ? translate_bytes(target, source, from, to)
                                  : translate_characters(target, source, from, to);
}

static inline char *append_copies(char *target, Text text, int64_t count)
{
    for (; count > 0; count--)
        target = text_append(target, text);
    return target;
}

void tqp_text_repeat(Text *result, TextHeap *heap, const Text *text, int64_t count)
{
    Text source = *text;
    count = clamp_between(count, 0, (int64_t)TEXT_LENGTH_LIMIT + 1);
    char *target = text_allocate(result, heap, source.length * count);
    if (target)
        append_copies(target, source, count);
}

/* The padding is whole copies of the filling, and then the start of one more. */
static inline void pad_text(Text *result, TextHeap *heap, Text text, int64_t length, Text filling,
                            bool at_start)
{
    int64_t missing = length - tqp_text_length(&text), period = tqp_text_length(&filling);
    if (missing <= 0 || period == 0) {
        tqp_text_left(result, &text, length < 0 ? 0 : length);
        return;
    }
    Text rest;
    tqp_text_left(&rest, &filling, missing % period);
    int64_t padding = missing / period * filling.length + rest.length;
    char *target = text_allocate(result, heap, padding + text.length);
    if (!target)
        return;
    text_append(append_copies(target + (at_start ? 0 : text.length), filling, missing / period),
                rest);
    text_append(target + (at_start ? padding : 0), text);
}

void tqp_text_pad_left(Text *result, TextHeap *heap, const Text *text, int32_t length,
                       const Text *filling)
{
    pad_text(result, heap, *text, length, *filling, true);
}

void tqp_text_pad_right(Text *result, TextHeap *heap, const Text *text, int32_t length,
                        const Text *filling)
{
    pad_text(result, heap, *text, length, *filling, false);
}
