/* Measuring text and taking parts of it. A part is a view, so nothing is copied. */

#include "templates/text.h"

int64_t tqp_text_byte_length(const Text *text)
{
    return text->length;
}

int64_t tqp_text_bit_length(const Text *text)
{
    return 8 * text->length;
}

int64_t tqp_text_length(const Text *text)
{
    return utf8_count(text->bytes, text->length);
}

/* The offset that lies `count` characters on, or the end of the text. */
static OUT_OF_LINE int64_t skip_characters(Text text, int64_t offset, int64_t count)
{
    for (; count > 0 && offset < text.length; count--)
        offset = utf8_next(text, offset);
    return offset;
}

/* Those of the characters [begin, end), counted from 0, that exist. */
static inline Text characters_between(Text text, int64_t begin, int64_t end)
{
    end = clamp_between(end, 0, text.length);
    begin = clamp_between(begin, 0, end);
    if (utf8_is_ascii(text.bytes, end))
        return text_between(text.bytes, begin, end);
    int64_t offset = skip_characters(text, 0, begin);
    return text_between(text.bytes, offset, skip_characters(text, offset, end - begin));
}

/* Far beyond any text, yet safe to add to or negate. */
static inline int64_t within_reach(int64_t count)
{
    return clamp_between(count, INT64_MIN / 4, INT64_MAX / 4);
}

/* Position 1 is the first character, 0 lies just before it, and -1 is the last. */
static inline int64_t character_index(const Text *text, int64_t position)
{
    return within_reach(position) + (position < 0 ? tqp_text_length(text) : -1);
}

/* A negative count takes the characters before the position. */
void tqp_text_substring(Text *result, const Text *text, int64_t position, int64_t count)
{
    int64_t start = character_index(text, position);
    int64_t stop = start + within_reach(count);
    *result = characters_between(*text, count < 0 ? stop : start, count < 0 ? start : stop);
}

void tqp_text_substring_from(Text *result, const Text *text, int64_t position)
{
    *result = characters_between(*text, character_index(text, position), text->length);
}

/* For left and right, a negative count says how many characters to leave out. */
void tqp_text_left(Text *result, const Text *text, int64_t count)
{
    *result = characters_between(*text, 0, count < 0 ? tqp_text_length(text) + count : count);
}

void tqp_text_right(Text *result, const Text *text, int64_t count)
{
    int64_t begin = count < 0 ? -within_reach(count) : tqp_text_length(text) - count;
    *result = characters_between(*text, begin, text->length);
}

/* One window shows all the separators among its bytes at once. */
static inline Text part_between_bytes(Text text, uint8_t separator, int64_t number)
{
    int64_t begin = 0;
    for (int64_t offset = 0; offset < text.length; offset += MATCH_WINDOW) {
        uint64_t marks = window_match(text.bytes + offset, 0xFF, separator);
        for (marks = window_first(marks, text.length - offset); marks; marks &= marks - 1) {
            int64_t place = offset + bits_trailing_zeros(marks);
            if (--number == 0)
                return text_between(text.bytes, begin, place);
            begin = place + 1;
        }
    }
    return text_between(text.bytes, begin, number == 1 ? text.length : begin);
}

/* An empty separator lies between any two characters. */
void tqp_text_split_part(Text *result, const Text *text, const Text *separator, int64_t number)
{
    if (separator->length == 0) {
        tqp_text_substring(result, text, number, 1);
        return;
    }
    if (number < 0)
        number += tqp_text_occurrences(text, separator) + 2;
    if (separator->length == 1 && number > 0) {
        *result = part_between_bytes(*text, (uint8_t)separator->bytes[0], number);
        return;
    }
    int64_t begin = number > 0 ? 0 : -1;
    for (; number > 1 && begin >= 0; number--)
        begin = tqp_text_skip_past(text, separator, begin);
    int64_t past = tqp_text_skip_past(text, separator, begin);
    *result = begin < 0 ? text_between(text->bytes, 0, 0)
                        : text_between(text->bytes, begin,
                                       past < 0 ? text->length : past - separator->length);
}

static inline bool is_among(const Text *characters, Text character)
{
    if (characters->length == 1)
        return characters->bytes[0] == character.bytes[0];
    return tqp_text_contains(characters, &character);
}

void tqp_text_trim_left(Text *result, const Text *text, const Text *characters)
{
    int64_t begin = 0;
    while (begin < text->length) {
        int64_t next = utf8_next(*text, begin);
        if (!is_among(characters, text_between(text->bytes, begin, next)))
            break;
        begin = next;
    }
    *result = text_between(text->bytes, begin, text->length);
}

void tqp_text_trim_right(Text *result, const Text *text, const Text *characters)
{
    int64_t end = text->length;
    while (end > 0) {
        int64_t previous = utf8_previous(*text, end);
        if (!is_among(characters, text_between(text->bytes, previous, end)))
            break;
        end = previous;
    }
    *result = text_between(text->bytes, 0, end);
}

void tqp_text_trim(Text *result, const Text *text, const Text *characters)
{
    Text rest;
    tqp_text_trim_left(&rest, text, characters);
    tqp_text_trim_right(result, &rest, characters);
}
