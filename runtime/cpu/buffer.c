/* Buffers: rows appended in pieces, and copied into order when sealed.
 *
 * A kernel that appends one row for each that it scans writes them where they
 * belong instead. That is only a guess until sealing has checked it, since
 * other kernels may append too.
 *
 * A limit needs no record of which morsels have ended. Morsels begin in order
 * and each one that begins runs on, so those begun are always a prefix of the
 * source: once they hold enough rows between them, no other need begin. */

#include "runtime/cpu/pieces.h"
#include "runtime/ranges.h"
#include "support/arena.h"

#include <string.h>

typedef struct {
    Sink sink;
    PieceStore store;
    int64_t limit;
    _Atomic int64_t rows; /* counted only if there is a limit */
    int64_t kernels;      /* that have appended to it, or are doing so */
    Relation guessed;
    Page *in_place; /* stands for the guessed arrays; null if there are none */
    Relation *sealed;
} Buffer;

typedef struct {
    Appender appender;
    Buffer *buffer;
    PieceWriter *writer;
    int64_t rows;
    void *targets[];
} PieceAppender;

static void *const *append_rows(Appender *base, int32_t count)
{
    PieceAppender *appender = (PieceAppender *)base;
    Buffer *buffer = appender->buffer;
    /* All that this worker has appended comes before these rows. */
    if (appender->rows >= buffer->limit)
        return worker_stop(appender->writer->worker, STOP_NOT_NEEDED);
    Piece *piece = buffer->in_place && buffer->kernels == 1
                       ? pieces_reserve_in_place(appender->writer, buffer->in_place, count)
                       : pieces_reserve(appender->writer, count);
    if (!piece)
        return worker_out_of_memory(appender->writer->worker, buffer->sink.activity);

    for (int field = 0; field < base->field_count; field++)
        appender->targets[field] = piece_row(&buffer->store, piece, field, piece->rows);
    piece_extend(appender->writer, piece, count);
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

static void expect_rows(Sink *sink, int64_t rows)
{
    Buffer *buffer = (Buffer *)sink;
    if (buffer->kernels++ > 0 || buffer->limit < INT64_MAX || rows < range_rows(sink->resources) ||
        rows > INT32_MAX)
        return;
    Relation *guessed = &buffer->guessed;
    size_t bytes = sizeof(Page) + (size_t)sink->state->field_count * sizeof(char *);
    if (relation_allocate(guessed, sink->state, rows))
        buffer->in_place = hold_zeroed(&guessed->holdings, 1, bytes);
    for (int field = 0; buffer->in_place && field < sink->state->field_count; field++)
        buffer->in_place->columns[field] = guessed->fields[field].data;
    if (!buffer->in_place)
        holdings_release(&guessed->holdings);
}

static void *open_buffer(Sink *sink, Worker *worker)
{
    Buffer *buffer = (Buffer *)sink;
    int field_count = sink->state->field_count;
    PieceAppender *appender =
        hold_new(&worker->scratch, 1, sizeof *appender + (size_t)field_count * sizeof(void *));
    if (appender)
        *appender = (PieceAppender){
            {append_rows, field_count}, buffer, pieces_open(&buffer->store, worker), 0};
    return appender;
}

static bool copy_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Buffer *buffer = context;
    const Piece *piece = &buffer->store.sorted[number];
    if (piece->page == buffer->in_place && buffer->sealed == &buffer->guessed)
        return true;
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

static bool guess_was_right(const Buffer *buffer, int64_t rows)
{
    bool right = buffer->in_place && buffer->guessed.rows == rows;
    for (size_t number = 0; right && number < buffer->store.sorted_count; number++) {
        const Piece *piece = &buffer->store.sorted[number];
        right = piece->page != buffer->in_place || piece->first == piece->position;
    }
    return right;
}

static bool copy_pieces(Buffer *buffer, Relation *relation)
{
    buffer->sealed = relation;
    return for_each_task(buffer->sink.resources, (int64_t)buffer->store.sorted_count,
                         relation->rows, copy_piece, buffer);
}

static bool seal_buffer(Sink *sink, Relation *relation)
{
    Buffer *buffer = (Buffer *)sink;
    if (!pieces_sort(&buffer->store))
        return false;
    int64_t appended = pieces_place(&buffer->store);
    int64_t rows = MIN(appended, buffer->limit);
    if (guess_was_right(buffer, rows)) {
        bool copied = copy_pieces(buffer, &buffer->guessed);
        Relation empty = *relation;
        *relation = buffer->guessed;
        buffer->guessed = empty;
        return copied;
    }
    if (buffer->store.sorted_count == 1 && !buffer->in_place)
        return adopt_page(buffer, relation, rows);
    return relation_allocate(relation, sink->state, rows) && copy_pieces(buffer, relation);
}

static void destroy_buffer(Sink *sink)
{
    pieces_destroy(&((Buffer *)sink)->store);
    holdings_release(&((Buffer *)sink)->guessed.holdings);
}

Sink *buffer_create(const ProgramState *state, const Resources *resources, Holdings *holdings)
{
    Buffer *buffer = hold_new(holdings, 1, sizeof *buffer);
    size_t *widths = hold_new(holdings, (size_t)state->field_count, sizeof *widths);
    if (!buffer || !widths)
        return NULL;
    *buffer = (Buffer){
        .sink = {open_buffer, seal_buffer, destroy_buffer, state, resources, .expect = expect_rows},
        .guessed = {.holdings = {.pool = resources->memory}},
        .limit = state->rows < 0 ? INT64_MAX : state->rows};
    for (int field = 0; field < state->field_count; field++)
        widths[field] = machine_size(state->fields[field].type);
    bool ready = pieces_initialise(&buffer->store, widths, state->field_count, resources);
    return ready ? &buffer->sink : NULL;
}
