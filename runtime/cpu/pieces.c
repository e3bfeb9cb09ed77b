#include "runtime/cpu/pieces.h"

#include "runtime/ranges.h"
#include "support/arena.h"

#include <stdlib.h>

/* Pages grow fourfold, so that a small result takes little memory and a large
 * one lies in huge pages. The largest falls just short of filling two. */
enum { PAGE_GROWTH = 4, LARGEST_PAGE_BYTES = 4000 * 1024, LINE_BYTES = 64 };

bool pieces_initialise(PieceStore *store, const size_t *widths, int column_count,
                       const Resources *resources)
{
    size_t bytes = (size_t)worker_count(resources) * sizeof(PieceWriter);
    *store = (PieceStore){.resources = resources, .widths = widths, .column_count = column_count};
    store->writers = memory_allocate_zeroed(resources->memory, bytes);
    return store->writers;
}

void pieces_destroy(PieceStore *store)
{
    MemoryPool *pool = store->resources->memory;
    for (int worker = 0; worker < worker_count(store->resources); worker++) {
        PieceWriter *writer = &store->writers[worker];
        for (Page *page = writer->page, *previous; page; page = previous) {
            previous = page->previous;
            memory_free(pool, page);
        }
        memory_free(pool, writer->pieces);
    }
    memory_free(pool, store->writers);
    memory_free(pool, store->sorted);
}

PieceWriter *pieces_open(PieceStore *store, Worker *worker)
{
    PieceWriter *writer = &store->writers[worker->number];
    writer->store = store;
    writer->worker = worker;
    return writer;
}

static size_t whole_lines(size_t bytes)
{
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

static size_t column_bytes(size_t width, int32_t capacity)
{
    return whole_lines(width * (size_t)(capacity + BLOCK_SLACK_ROWS));
}

static int32_t next_capacity(const PieceWriter *writer, int32_t count)
{
    const PieceStore *store = writer->store;
    size_t row_bytes = 0;
    for (int column = 0; column < store->column_count; column++)
        row_bytes += store->widths[column];
    int64_t largest = LARGEST_PAGE_BYTES / (int64_t)MAX(row_bytes, 1);
    int64_t grown = writer->page ? (int64_t)writer->page->capacity * PAGE_GROWTH : BLOCK_ROWS;
    int64_t capacity = capacity_for(store->resources, MIN(grown, largest), 100);
    return (int32_t)MAX(capacity, count);
}

static bool add_page(PieceWriter *writer, int32_t count)
{
    const PieceStore *store = writer->store;
    int32_t capacity = next_capacity(writer, count);
    size_t header = whole_lines(sizeof(Page) + (size_t)store->column_count * sizeof(char *));
    size_t bytes = header;
    for (int column = 0; column < store->column_count; column++)
        bytes += column_bytes(store->widths[column], capacity);

    Page *page = memory_allocate(store->resources->memory, bytes);
    if (!page)
        return false;
    *page = (Page){.previous = writer->page, .capacity = capacity};
    char *next = (char *)page + header;
    for (int column = 0; column < store->column_count; column++) {
        page->columns[column] = next;
        next += column_bytes(store->widths[column], capacity);
    }
    writer->page = page;
    return true;
}

static Piece *add_piece(PieceWriter *writer, Page *page, int32_t first)
{
    if (writer->piece_count == writer->piece_capacity) {
        size_t capacity = 2 * writer->piece_capacity + 8;
        Piece *pieces = memory_resize(writer->store->resources->memory, writer->pieces,
                                      capacity * sizeof *pieces);
        if (!pieces)
            return NULL;
        writer->pieces = pieces;
        writer->piece_capacity = capacity;
    }
    Piece *piece = &writer->pieces[writer->piece_count];
    *piece = (Piece){.morsel = writer->worker->morsel,
                     .position = (int64_t)writer->piece_count++,
                     .page = page,
                     .first = first};
    return piece;
}

/* Null if the worker's morsel has none yet. */
static Piece *latest_piece(const PieceWriter *writer)
{
    Piece *last = writer->piece_count > 0 ? &writer->pieces[writer->piece_count - 1] : NULL;
    return last && last->morsel == writer->worker->morsel ? last : NULL;
}

Piece *pieces_reserve(PieceWriter *writer, int32_t count)
{
    bool has_room = writer->page && writer->page->capacity - writer->page->rows >= count;
    if (!has_room && !add_page(writer, count))
        return NULL;
    Piece *last = latest_piece(writer);
    return last && last->page == writer->page ? last
                                              : add_piece(writer, writer->page, writer->page->rows);
}

Piece *pieces_reserve_in_place(PieceWriter *writer, Page *shared, int32_t count)
{
    const Worker *worker = writer->worker;
    Piece *last = latest_piece(writer);
    int64_t end = worker->morsel_begin + (last ? last->rows : 0) + count + BLOCK_SLACK_ROWS;
    if ((last && last->page != shared) || end > worker->morsel_end)
        return pieces_reserve(writer, count);
    return last ? last : add_piece(writer, shared, (int32_t)worker->morsel_begin);
}

static int compare_pieces(const void *left_piece, const void *right_piece)
{
    const Piece *left = left_piece, *right = right_piece;
    if (left->morsel != right->morsel)
        return left->morsel < right->morsel ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

bool pieces_sort(PieceStore *store)
{
    size_t count = 0;
    for (int worker = 0; worker < worker_count(store->resources); worker++)
        count += store->writers[worker].piece_count;
    store->sorted = memory_allocate(store->resources->memory, count * sizeof(Piece));
    if (!store->sorted)
        return false;
    for (int worker = 0; worker < worker_count(store->resources); worker++)
        for (size_t piece = 0; piece < store->writers[worker].piece_count; piece++)
            store->sorted[store->sorted_count++] = store->writers[worker].pieces[piece];
    qsort(store->sorted, count, sizeof(Piece), compare_pieces);
    return true;
}

int64_t pieces_place(PieceStore *store)
{
    int64_t rows = 0;
    for (size_t piece = 0; piece < store->sorted_count; piece++) {
        store->sorted[piece].position = rows;
        rows += store->sorted[piece].rows;
    }
    return rows;
}

Page *pieces_take_page(PieceStore *store)
{
    Page *page = store->sorted[0].page;
    for (int worker = 0; worker < worker_count(store->resources); worker++)
        if (store->writers[worker].page == page)
            store->writers[worker].page = page->previous;
    return page;
}
