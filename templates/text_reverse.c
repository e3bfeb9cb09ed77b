/* Reverses text by grapheme clusters, so that accents stay on their letters and
 * flags stay flags. The rules are those of Unicode 15.1. As in DuckDB, text that
 * is all ASCII is reversed byte by byte, which parts CR from LF. */

#include "templates/grapheme.h"
#include "templates/text.h"

#include "templates/grapheme_runs.h"

/* What a cluster ends with so far. */
typedef struct {
    int32_t code_point;
    GraphemeClass last;
    bool in_pictograph; /* a pictograph, what extends it, and perhaps a joiner */
    bool in_consonant;  /* a consonant and its combining marks */
    bool linked;        /* with a virama among them */
    bool odd_flag_half;
} ClusterEnd;

static GraphemeClass grapheme_class(int32_t code_point)
{
    const int32_t *run = grapheme_runs;
    for (int count = TABLE_LENGTH(grapheme_runs); count > 1; count -= count / 2)
        if (run[count / 2] >> GRAPHEME_CLASS_BITS <= code_point)
            run += count / 2;
    return (GraphemeClass)(*run & ((1 << GRAPHEME_CLASS_BITS) - 1));
}

/* Each 28th syllable lacks a trailing consonant, and so may take another vowel. */
static inline bool ends_in_hangul_vowel(const ClusterEnd *end)
{
    return end->last == GRAPHEME_HANGUL_VOWEL ||
           (end->last == GRAPHEME_HANGUL_SYLLABLE && (end->code_point - 0xAC00) % 28 == 0);
}

static inline bool continues_cluster(const ClusterEnd *end, int32_t code_point, GraphemeClass next)
{
    if (end->last == GRAPHEME_CONTROL || next == GRAPHEME_CONTROL)
        return end->code_point == '\r' && code_point == '\n';
    if (end->last == GRAPHEME_PREPEND || next >= GRAPHEME_SPACING_MARK)
        return true;
    switch (next) {
    case GRAPHEME_PICTOGRAPH: return end->in_pictograph && end->last == GRAPHEME_JOINER;
    case GRAPHEME_FLAG_HALF: return end->odd_flag_half;
    case GRAPHEME_CONSONANT: return end->linked;
    case GRAPHEME_HANGUL_LEADING:
    case GRAPHEME_HANGUL_SYLLABLE: return end->last == GRAPHEME_HANGUL_LEADING;
    case GRAPHEME_HANGUL_VOWEL:
        return end->last == GRAPHEME_HANGUL_LEADING || ends_in_hangul_vowel(end);
    case GRAPHEME_HANGUL_TRAILING:
        return end->last >= GRAPHEME_HANGUL_VOWEL && end->last <= GRAPHEME_HANGUL_SYLLABLE;
    default: return false;
    }
}

static inline void advance_cluster(ClusterEnd *end, int32_t code_point, GraphemeClass next)
{
    bool stays_in_consonant = end->in_consonant && next >= GRAPHEME_COMBINING;
    end->linked = stays_in_consonant && (end->linked || next == GRAPHEME_VIRAMA);
    end->in_consonant = stays_in_consonant || next == GRAPHEME_CONSONANT;
    end->in_pictograph =
        next == GRAPHEME_PICTOGRAPH ||
        (end->in_pictograph && end->last != GRAPHEME_JOINER && next >= GRAPHEME_EXTEND);
    end->odd_flag_half = next == GRAPHEME_FLAG_HALF && !end->odd_flag_half;
    end->code_point = code_point;
    end->last = next;
}

static OUT_OF_LINE void reverse_clusters(char *target, Text text)
{
    ClusterEnd end = {0, GRAPHEME_CONTROL, false, false, false, false};
    int64_t start = 0;
    for (int64_t offset = 0, after; offset < text.length; offset = after) {
        after = utf8_next(text, offset);
        int32_t code_point = utf8_decode(text_between(text.bytes, offset, after));
        GraphemeClass next = grapheme_class(code_point);
        if (!continues_cluster(&end, code_point, next)) {
            text_append(target + text.length - offset, text_between(text.bytes, start, offset));
            start = offset;
        }
        advance_cluster(&end, code_point, next);
    }
    text_append(target, text_between(text.bytes, start, text.length));
}

void tqp_text_reverse(Text *result, TextHeap *heap, const Text *text)
{
    Text source = *text;
    char *target = text_allocate(result, heap, source.length);
    if (!target)
        return;
    if (!utf8_is_ascii(source.bytes, source.length)) {
        reverse_clusters(target, source);
        return;
    }
    int64_t offset = 0;
    for (; offset + 8 <= source.length; offset += 8) {
        uint64_t word = bytes_reversed(bytes_word(source.bytes + source.length - 8 - offset));
        bytes_copy(target + offset, &word, sizeof word);
    }
    for (; offset < source.length; offset++)
        target[offset] = source.bytes[source.length - 1 - offset];
}
