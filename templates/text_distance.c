/* The edit distance between two texts. As in DuckDB, it counts bytes. */

#include "templates/text.h"

/* One row of the usual table is enough, along the shorter text. It borrows the heap's free room. */
int64_t tqp_text_edit_distance(TextHeap *heap, const Text *left, const Text *right)
{
    typedef int32_t __attribute__((may_alias)) Distance;
    Text across = left->length < right->length ? *left : *right;
    Text down = left->length < right->length ? *right : *left;
    if (!text_make_room(heap, (across.length + 2) * (int64_t)sizeof(Distance)))
        return 0;
    Distance *row = (Distance *)(heap->next + (0 - (uint64_t)heap->next) % sizeof(Distance));

    for (int64_t column = 0; column <= across.length; column++)
        row[column] = (Distance)column;
    for (int64_t line = 0; line < down.length; line++) {
        if (across.length > 64 && line % 64 == 0 && !text_may_continue(heap))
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
