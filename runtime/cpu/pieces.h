/* Rows that workers write side by side, and that must end up in source order.
 *
 * Each worker fills pages of its own, and notes a piece for each morsel that
 * wrote to a page. Sorting the pieces restores the order, whichever worker
 * happened to take which morsel. */
#pragma once

#include "runtime/cpu/worker.h"

/* One block of the pool: this header, and then an array for each column. */
typedef struct Page {
    struct Page *previous;
    int32_t rows, capacity;
    char *columns[];
} Page;

typedef struct {
    int64_t morsel;
    /* Orders the pieces of one morsel. Once sorted, it is the rows of all earlier pieces. */
    int64_t position;
    Page *page;
    int32_t first, rows;
} Piece;

typedef struct PieceStore PieceStore;

typedef struct {
    alignas(64) PieceStore *store;
    Worker *worker;
    Page *page;
    Piece *pieces;
    size_t piece_count, piece_capacity;
} PieceWriter;

struct PieceStore {
    const Resources *resources;
    const size_t *widths; /* of each column's values */
    int column_count;
    PieceWriter *writers; /* one for each worker */
    Piece *sorted;
    size_t sorted_count;
};

/* The store must stay where it is. */
bool pieces_initialise(PieceStore *store, const size_t *widths, int column_count,
                       const Resources *resources);
void pieces_destroy(PieceStore *store);
PieceWriter *pieces_open(PieceStore *store, Worker *worker);

/* Returns the piece that the worker's morsel adds to, with room after it for
 * `count` rows and BLOCK_SLACK_ROWS, or null for want of memory. */
Piece *pieces_reserve(PieceWriter *writer, int32_t count);

/* The same, but in a page that all workers share, where the piece lies at the rows of its
 * morsel. Rows whose slack would reach the next morsel's go to the worker's own page. */
Piece *pieces_reserve_in_place(PieceWriter *writer, Page *shared, int32_t count);

static inline void piece_extend(PieceWriter *writer, Piece *piece, int32_t count)
{
    piece->rows += count;
    if (piece->page == writer->page)
        piece->page->rows += count;
}

static inline char *piece_row(const PieceStore *store, const Piece *piece, int column, int32_t row)
{
    return piece->page->columns[column] + (size_t)(piece->first + row) * store->widths[column];
}

/* Fills `sorted`. */
bool pieces_sort(PieceStore *store);
/* Sets the position of each sorted piece, and returns the number of rows. */
int64_t pieces_place(PieceStore *store);
/* Gives the caller the page of a store that has only one piece. */
Page *pieces_take_page(PieceStore *store);
