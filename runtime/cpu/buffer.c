/* Buffers: rows appended in pieces, and copied into order when sealed.
 *
 * A limit needs no record of which morsels have ended. Morsels begin in order
 * and each one that begins runs on, so those begun are always a prefix of the
 * source: once they hold enough rows between them, no other need begin. */

#include "include/tqp_runtime.h"
#include "runtime/cpu/pieces.h"
#include "runtime/ranges.h"
#include "support/arena.h"

#include <string.h>

typedef struct {
    Sink sink;
    PieceStore store;
    int64_t limit;
    _Atomic int64_t rows; /* counted only if there is a limit */
    Relation *sealed;
} Buffer;

struct Appender {
    Buffer *buffer;
    PieceWriter *writer;
    int64_t rows;
    void *targets[];
};

TQP_API void *const *tqp_append(Appender *appender, int32_t count)
{
    Buffer *buffer = appender->buffer;
    /* All that this worker has appended comes before these rows. */
    if (appender->rows >= buffer->limit)
        return worker_stop(appender->writer->worker, STOP_NOT_NEEDED);
    Piece *piece = pieces_reserve(appender->writer, count);
    if (!piece)
        return worker_out_of_memory(appender->writer->worker, ACTIVITY_COLLECTING);

    for (int field = 0; field < buffer->store.column_count; field++)
        appender->targets[field] = piece_row(&buffer->store, piece, field, piece->rows);
    piece_extend(piece, count);
    appender->rows += count;
    if (buffer->limit < INT64_MAX)
        buffer->rows += count;
    return appender->targets;
}

bool buffer_is_full(const Sink *buffer)
{
    return ((const Buffer *)buffer)->rows >= ((const Buffer *)buffer)->limit;
}

bool buffer_is_full_before(const Sink *buffer, int64_t morsel)
{
    const PieceWriter *writers = ((const Buffer *)buffer)->store.writers;
    int64_t rows = 0;
    for (int worker = 0; worker < worker_count(buffer->resources); worker++)
        for (size_t piece = 0; piece < writers[worker].piece_count; piece++)
            if (writers[worker].pieces[piece].morsel < morsel)
                rows += writers[worker].pieces[piece].rows;
    return rows >= ((const Buffer *)buffer)->limit;
}

static void *open_buffer(Sink *sink, Worker *worker)
{
    Buffer *buffer = (Buffer *)sink;
    size_t bytes = sizeof(Appender) + (size_t)sink->state->field_count * sizeof(void *);
    Appender *appender = hold_new(&worker->scratch, 1, bytes);
    if (appender)
        *appender = (Appender){.buffer = buffer, .writer = pieces_open(&buffer->store, worker)};
    return appender;
}

static bool copy_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Buffer *buffer = context;
    const Piece *piece = &buffer->store.sorted[number];
    int64_t rows = MIN(piece->rows, buffer->sealed->rows - piece->position);
    for (int field = 0; rows > 0 && field < buffer->store.column_count; field++) {
        size_t width = buffer->store.widths[field];
        memcpy((char *)buffer->sealed->fields[field].data + (size_t)piece->position * width,
               piece_row(&buffer->store, piece, field, 0), (size_t)rows * width);
    }
    return true;
}

static bool adopt_page(Buffer *buffer, Relation *relation, int64_t rows)
{
    Page *page = hold(&relation->holdings, pieces_take_page(&buffer->store));
    if (!page || !relation_describe(relation, buffer->sink.state, rows))
        return false;
    for (int field = 0; field < buffer->store.column_count; field++)
        relation->fields[field].data = page->columns[field];
    return true;
}

static bool seal_buffer(Sink *sink, Relation *relation)
{
    Buffer *buffer = (Buffer *)sink;
    if (!pieces_sort(&buffer->store))
        return false;
    int64_t appended = pieces_place(&buffer->store);
    int64_t rows = MIN(appended, buffer->limit);
    int64_t pieces = (int64_t)buffer->store.sorted_count;
    if (pieces == 1)
        return adopt_page(buffer, relation, rows);
    buffer->sealed = relation;
    return relation_allocate(relation, sink->state, rows) &&
           for_each_task(sink->resources, pieces, rows, copy_piece, buffer);
}

static void destroy_buffer(Sink *sink)
{
    pieces_destroy(&((Buffer *)sink)->store);
}

Sink *buffer_create(const ProgramState *state, const Resources *resources, Holdings *holdings)
{
    Buffer *buffer = hold_new(holdings, 1, sizeof *buffer);
    size_t *widths = hold_new(holdings, (size_t)state->field_count, sizeof *widths);
    if (!buffer || !widths)
        return NULL;
    *buffer = (Buffer){.sink = {open_buffer, seal_buffer, destroy_buffer, state, resources},
                       .limit = state->rows < 0 ? INT64_MAX : state->rows};
    for (int field = 0; field < state->field_count; field++)
        widths[field] = machine_size(state->fields[field].type);
    bool ready = pieces_initialise(&buffer->store, widths, state->field_count, resources);
    return ready ? &buffer->sink : NULL;
}
