/* The edit distance between two texts. As in DuckDB, it counts bytes. */

#include "templates/text.h"

/* Myers's method, for a text of 1 to 64 bytes. Neighbours in a row of the usual table differ by at
 * most one, so the row is two words of bits: where it rises, and where it falls. */
static inline int64_t distance_by_bits(Text across, Text down)
{
    uint64_t rises = ~UINT64_C(0), falls = 0;
    int64_t distance = across.length, last = across.length - 1;
    for (int64_t line = 0; line < down.length; line++) {
        uint64_t equal = 0;
        for (int offset = 0; offset < across.length; offset += MATCH_WINDOW)
            equal |= window_match(across.bytes + offset, 0xFF, (uint8_t)down.bytes[line]) << offset;
        uint64_t as_diagonal = (((equal & rises) + rises) ^ rises) | equal | falls;
        uint64_t grows = falls | ~(as_diagonal | rises), shrinks = rises & as_diagonal;
        distance += (int64_t)(grows >> last & 1) - (int64_t)(shrinks >> last & 1);
        grows = grows << 1 | 1;
        rises = shrinks << 1 | ~(as_diagonal | grows);
        falls = grows & as_diagonal;
    }
    return distance;
}

/* One row of the usual table is enough, along the shorter text. It borrows the heap's free room. */
int64_t tqp_text_edit_distance(TextHeap *heap, const Text *left, const Text *right)
{
    typedef int32_t __attribute__((may_alias)) Distance;
    Text across = left->length < right->length ? *left : *right;
    Text down = left->length < right->length ? *right : *left;
    if (across.length <= 64)
        return across.length > 0 ? distance_by_bits(across, down) : down.length;
    if (!text_make_room(heap, (across.length + 2) * (int64_t)sizeof(Distance)))
        return 0;
    Distance *row = (Distance *)(heap->next + (0 - (uint64_t)heap->next) % sizeof(Distance));

    for (int64_t column = 0; column <= across.length; column++)
        row[column] = (Distance)column;
    for (int64_t line = 0; line < down.length; line++) {
        if (line % 64 == 0 && !text_may_continue(heap))
            return 0;
        int64_t diagonal = row[0]++;
        for (int64_t column = 0; column < across.length; column++) {
            int64_t above = row[column + 1];
            int64_t moved = (above < row[column] ? above : row[column]) + 1;
            int64_t changed = diagonal + (across.bytes[column] != down.bytes[line]);
            row[column + 1] = (Distance)(moved < changed ? moved : changed);
            diagonal = above;
        }
    }
    return row[across.length];
}
