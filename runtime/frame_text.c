/* A frame's text, when it has too many distinct values for a dictionary.
 *
 * Arrow's offsets are a column's starts if every anchor is 0. So one such array is only checked,
 * and used where it is. Other text is measured, and then each chunk is copied to its place. */

#include "runtime/frame_scan.h"

#include "support/utf8.h"

#include <string.h>

enum { ROWS_PER_ANCHOR = 1 << TEXT_ANCHOR_SHIFT };

static int64_t anchor_count(const Scan *scan)
{
    return scan->rows / ROWS_PER_ANCHOR + 1;
}

/* Whether texts that lie end to end are sound. `offsets` has one more than their `count`. */
static bool check_texts(const Column *column, MachineType type, const void *offsets, int count)
{
    const Part *stored = &column->now.parts[PART_TEXT_BYTES];
    const char *bytes = stored->data;
    int64_t begin = narrow_integer_at(type, offsets, 0);
    int64_t end = narrow_integer_at(type, offsets, count);
    if (begin < 0 || end > stored->length || count_steps(type, offsets, count + 1).falls > 0 ||
        end - begin > TEXT_LENGTH_LIMIT)
        return false;
    Text all = {bytes + begin, end - begin};
    if (column->definition.type.kind != TYPE_TEXT || is_ascii(all))
        return true;
    for (int index = 1; index < count; index++) {
        int64_t offset = narrow_integer_at(type, offsets, index);
        if (offset < end && (bytes[offset] & 0xC0) == 0x80)
            return false;
    }
    return is_valid_utf8(all);
}

static bool visit_borrowed(void *context, Cursor *cursor)
{
    const Column *column = context;
    const Part *starts = &column->now.parts[PART_TEXT_STARTS];
    while (cursor_advance(cursor)) {
        cursor_select(cursor);
        cursor_store_nulls(cursor, arrow_decode_validity(&cursor->reader.selection));
        if (!check_texts(column, starts->type, element_at(starts->type, starts->data, cursor->row),
                         cursor->count))
            return false;
    }
    return true;
}

static bool borrow_texts(const Scan *scan)
{
    const FrameColumn *source = scan->source;
    const struct ArrowArray *array = source->arrays[0];
    if (source->array_count > 1 || source->field.has_dictionary ||
        source->field.values.layout != LAYOUT_OFFSETS)
        return false;
    MachineType type = source->field.values.width == 4 ? MACHINE_I32 : MACHINE_I64;
    const void *offsets = element_at(type, array->buffers[1], array->offset);
    if (!scan_borrow(scan, PART_TEXT_STARTS, type, offsets, scan->rows + 1) ||
        !scan_borrow(scan, PART_TEXT_BYTES, MACHINE_I8, array->buffers[2],
                     narrow_integer_at(type, offsets, scan->rows)))
        return false;
    memset(scan->column->now.parts[PART_TEXT_ANCHORS].data, 0,
           (size_t)anchor_count(scan) * sizeof(int64_t));
    return scan_chunks(scan, 0, scan->chunks, visit_borrowed, scan->column);
}

static int64_t stored_length(Piece piece, int index)
{
    return ((const Text *)piece.values)[index].length & -(int64_t)piece_is_valid(piece, index);
}

/* Sets each anchor to the bytes of its rows. */
static bool visit_to_measure(void *context, Cursor *cursor)
{
    int64_t *anchors = context, run = 0;
    uint64_t length_bits = 0;
    for (Piece piece; cursor_advance(cursor);) {
        if (!cursor_read(cursor, &piece))
            return false;
        for (int index = 0; index < piece.count; index++) {
            uint64_t row = (uint64_t)(cursor->row + index);
            length_bits |= (uint64_t)stored_length(piece, index);
            run = (row % ROWS_PER_ANCHOR > 0 ? run : 0) + stored_length(piece, index);
            anchors[row / ROWS_PER_ANCHOR] = run;
        }
    }
    return length_bits <= INT32_MAX;
}

static bool visit_to_copy(void *context, Cursor *cursor)
{
    const Column *column = context;
    const int64_t *anchors = column->now.parts[PART_TEXT_ANCHORS].data;
    const Part *starts = &column->now.parts[PART_TEXT_STARTS];
    char *bytes = column->now.parts[PART_TEXT_BYTES].data;
    int64_t offsets[PIECE_ROWS + 1], offset = anchors[cursor->row / ROWS_PER_ANCHOR];
    for (Piece piece; cursor_advance(cursor);) {
        if (!cursor_read(cursor, &piece))
            return false;
        const Text *texts = piece.values;
        for (int index = 0; index < piece.count; index++) {
            int64_t length = stored_length(piece, index);
            if (length > 0)
                memcpy(bytes + offset, texts[index].bytes, (size_t)length);
            offsets[index] = offset;
            offset += length;
        }
        offsets[piece.count] = offset;
        if (!check_texts(column, MACHINE_I64, offsets, piece.count))
            return false;
        int count = piece.count + (cursor->row + piece.count == cursor->scan->rows);
        for (int index = 0; index < count; index++)
            offsets[index] -= anchors[(cursor->row + index) >> TEXT_ANCHOR_SHIFT];
        convert_integers(starts->type, (void *)element_at(starts->type, starts->data, cursor->row),
                         MACHINE_I64, offsets, count);
    }
    return true;
}

static bool copy_texts(const Scan *scan)
{
    int64_t *anchors = scan->column->now.parts[PART_TEXT_ANCHORS].data;
    anchors[anchor_count(scan) - 1] = 0;
    if (!scan_chunks(scan, 0, scan->chunks, visit_to_measure, anchors))
        return false;
    int64_t longest, total = text_place_anchors(anchors, anchor_count(scan), &longest);
    return scan_allocate(scan, PART_TEXT_STARTS, machine_holding((Range){0, longest}),
                         scan->rows + 1) &&
           scan_allocate(scan, PART_TEXT_BYTES, MACHINE_I8, total) &&
           scan_chunks(scan, 0, scan->chunks, visit_to_copy, scan->column);
}

bool scan_plain_text(const Scan *scan)
{
    ColumnState *state = &scan->column->now;
    memory_free(scan->column->memory, state->parts[PART_VALUES].data);
    state->parts[PART_VALUES] = (Part){.type = MACHINE_TEXT};
    state->dictionary = false;
    return scan_allocate(scan, PART_TEXT_ANCHORS, MACHINE_I64, anchor_count(scan)) &&
           (borrow_texts(scan) || copy_texts(scan));
}
