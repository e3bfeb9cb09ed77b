/* upper and lower, by Unicode's simple case mapping: one character always
 * becomes one character, though not always one of the same length in bytes. */

#include "templates/text.h"

/* Every `step`th code point from `first` to `first + span` moves by `distance`. */
typedef struct {
    int32_t first, distance;
    int16_t span, step;
} CaseRange;

#include "templates/case_ranges.h"

static int32_t map_code_point(int32_t code_point, const CaseRange *ranges, int count)
{
    while (count > 1) {
        int half = count / 2;
        if (ranges[half].first <= code_point)
            ranges += half;
        count -= half;
    }
    int32_t place = code_point - ranges->first;
    bool listed = place >= 0 && place <= ranges->span && (place & (ranges->step - 1)) == 0;
    return listed ? code_point + ranges->distance : code_point;
}

/* Returns the length of the mapped text, and writes it unless `target` is null. */
static OUT_OF_LINE int64_t map_characters(char *target, Text text, const CaseRange *ranges,
                                          int count)
{
    int64_t length = 0;
    for (int64_t offset = 0, next; offset < text.length; offset = next) {
        next = utf8_next(text, offset);
        int32_t mapped =
            map_code_point(utf8_decode(text_between(text.bytes, offset, next)), ranges, count);
        if (target)
            utf8_encode(target + length, mapped);
        length += utf8_size(mapped);
    }
    return length;
}

/* Adding to an ASCII byte sets its top bit if the byte is at least some value.
 * The two cases of a letter differ in one other bit. */
static inline uint64_t change_letters(uint64_t word, CaseRange alphabet)
{
    uint64_t from_first = word + IN_EVERY_BYTE(0x80 - alphabet.first);
    uint64_t past_last = word + IN_EVERY_BYTE(0x7F - alphabet.first - alphabet.span);
    return word ^ (from_first & ~past_last & IN_EVERY_BYTE(0x80)) >> 2;
}

static inline void change_case(Text *result, TextHeap *heap, Text text, const CaseRange *ranges,
                               int count)
{
    bool ascii = utf8_is_ascii(text.bytes, text.length);
    int64_t length = ascii ? text.length : map_characters(0, text, ranges, count);
    char *target = text_allocate(result, heap, length);
    if (!target)
        return;
    if (!ascii) {
        map_characters(target, text, ranges, count);
        return;
    }
    /* The last word may overlap the one before it. */
    uint64_t word;
    for (int64_t offset = 0; length >= 8 && offset < length; offset += 8) {
        int64_t start = offset < length - 8 ? offset : length - 8;
        word = change_letters(bytes_word(text.bytes + start), ranges[0]);
        bytes_copy(target + start, &word, sizeof word);
    }
    if (length >= 8)
        return;
    word = change_letters(bytes_word(text.bytes), ranges[0]);
    bytes_copy(target, &word, length);
}

void tqp_text_upper(Text *result, TextHeap *heap, const Text *text)
{
    change_case(result, heap, *text, upper_case_ranges, TABLE_LENGTH(upper_case_ranges));
}

void tqp_text_lower(Text *result, TextHeap *heap, const Text *text)
{
    change_case(result, heap, *text, lower_case_ranges, TABLE_LENGTH(lower_case_ranges));
}
