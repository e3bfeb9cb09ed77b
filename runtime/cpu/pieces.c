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

static Piece *add_piece(PieceWriter *writer)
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
                     .page = writer->page,
                     .first = writer->page->rows};
    return piece;
}

Piece *pieces_reserve(PieceWriter *writer, int32_t count)
{
    if (!writer->page || writer->page->capacity - writer->page->rows < count)
        return add_page(writer, count) ? add_piece(writer) : NULL;
    Piece *last = &writer->pieces[writer->piece_count - 1];
    return last->morsel == writer->worker->morsel ? last : add_piece(writer);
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
