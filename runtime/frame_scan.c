#include "runtime/frame_scan.h"

#include "runtime/ranges.h"
#include "support/poison.h"

#include <string.h>

static void cursor_place(Cursor *cursor, const Scan *scan, int64_t row, int64_t end)
{
    const FrameColumn *source = scan->source;
    int64_t low = 0, high = source->array_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(source->starts[middle] <= row ? &low : &high) = middle;
    }
    cursor->scan = scan;
    cursor->tally = &scan->tallies[row / CHUNK_ROWS];
    cursor->row = row;
    cursor->end = end;
    cursor->count = 0;
    cursor->array = low;
    cursor->reader.field = source->field;
}

bool cursor_advance(Cursor *cursor)
{
    const int64_t *starts = cursor->scan->source->starts;
    cursor->row += cursor->count;
    if (cursor->row == cursor->end)
        return false;
    cursor->array += cursor->row == starts[cursor->array + 1];
    int64_t end = MIN(cursor->end, starts[cursor->array + 1]);
    cursor->count = (int)MIN(end - cursor->row, PIECE_ROWS);
    return true;
}

void cursor_seek(Cursor *cursor, const Scan *scan, int64_t row)
{
    cursor_place(cursor, scan, row, scan->rows);
    cursor_advance(cursor);
}

bool cursor_select(Cursor *cursor)
{
    const FrameColumn *source = cursor->scan->source;
    return arrow_reader_select(&cursor->reader, source->arrays[cursor->array],
                               cursor->row - source->starts[cursor->array], cursor->count);
}

/* A chunk's validity is not touched before its first NULL, since most columns need none. */
const uint8_t *cursor_store_nulls(Cursor *cursor, const uint8_t *validity)
{
    int valid = validity ? 0 : cursor->count;
    for (int index = 0, count = cursor->count; validity && index < count; index++)
        valid += validity[index];
    if (valid == cursor->count)
        return NULL;
    uint8_t *stored = cursor->scan->column->now.parts[PART_VALIDITY].data;
    int64_t begin = cursor->row / CHUNK_ROWS * CHUNK_ROWS;
    if (cursor->tally->nulls == 0)
        memset(stored + begin, 1, (size_t)(cursor->end - begin));
    memcpy(stored + cursor->row, validity, (size_t)cursor->count);
    cursor->tally->nulls += cursor->count - valid;
    return validity;
}

bool cursor_read(Cursor *cursor, Piece *piece)
{
    if (!cursor_select(cursor) || !arrow_reader_decode(&cursor->reader, piece))
        return false;
    piece->validity = cursor_store_nulls(cursor, piece->validity);
    return true;
}

typedef struct {
    const Scan *scan;
    int64_t first_chunk;
    ChunkVisitor visitor;
    void *context;
} Visits;

/* The tally is the task's own until it ends, so that no two threads write to one cache line. */
static bool visit_chunk(void *context, int worker, int64_t task)
{
    (void)worker;
    const Visits *visits = context;
    int64_t chunk = visits->first_chunk + task, row = chunk * CHUNK_ROWS;
    Tally tally = {.range = EMPTY_RANGE};
    Cursor cursor;
    cursor_place(&cursor, visits->scan, row, MIN(row + CHUNK_ROWS, visits->scan->rows));
    cursor.tally = &tally;
    bool visited = visits->visitor(visits->context, &cursor);
    visits->scan->tallies[chunk] = tally;
    return visited;
}

bool scan_chunks(const Scan *scan, int64_t begin, int64_t end, ChunkVisitor visitor, void *context)
{
    return for_each_task(scan->column->resources, end - begin, (end - begin) * CHUNK_ROWS,
                         visit_chunk, &(Visits){scan, begin, visitor, context});
}

static void replace_part(const Scan *scan, int part, Part replacement)
{
    Part *old = &scan->column->now.parts[part];
    if (!old->is_borrowed)
        memory_free(scan->column->memory, old->data);
    *old = replacement;
}

void *scan_allocate(const Scan *scan, int part, MachineType type, int64_t length)
{
    replace_part(scan, part, (Part){.type = type});
    size_t bytes = (size_t)length * machine_size(type);
    void *data = memory_allocate(scan->column->memory, bytes);
    scan->column->now.parts[part] = (Part){type, data, length, bytes, false};
    return data;
}

/* Only the page of an array's last byte is sure to be mapped. */
bool scan_borrow(const Scan *scan, int part, MachineType type, const void *array, int64_t length)
{
    if (!scan->borrows || !array || length <= 0 || (uintptr_t)array % machine_size(type) != 0)
        return false;
    char *end = (char *)element_at(type, array, length);
    if ((uintptr_t)(end - 1) % SMALLEST_PAGE_BYTES + OVERREAD_BYTES >= SMALLEST_PAGE_BYTES ||
        IS_POISONED(end, OVERREAD_BYTES))
        return false;
    replace_part(scan, part, (Part){type, (void *)array, length, 0, true});
    return true;
}

bool scan_set_ranges(const Scan *scan)
{
    ColumnState *state = &scan->column->now;
    Range *ranges = scan_allocate(scan, PART_CHUNK_RANGES, MACHINE_I128, 2 * scan->chunks);
    state->range = EMPTY_RANGE;
    for (int64_t chunk = 0; ranges && chunk < scan->chunks; chunk++) {
        ranges[chunk] = state->open_chunk_range = scan->tallies[chunk].range;
        state->range = range_union(state->range, ranges[chunk]);
    }
    return ranges;
}
