/* Lets a query read a table that does not fit in memory, a slab of its rows at a time.
 *
 * The operators above a scan that treat each of its rows alone become a query of their own, the
 * step. It ends in partial results if an aggregate follows, and in a limit if one does. The engine
 * runs it on each slab and keeps what it gives, and the rest of the query scans that instead. */
#pragma once

#include "ir/plan.h"
#include "support/keys.h"

typedef struct {
    Plan *scan;
    ExpressionList conditions; /* of the filter just above it */

    /* For the engine to set. A scan that is neither is left as it is. */
    size_t bytes;
    bool is_too_large;
    bool is_slow_to_read; /* so it is streamed if a limit may end it early */
} TableScan;

typedef LIST(TableScan) TableScans;

/* Takes a bound query, with facts that hold for all rows of its tables. Moves its filters down. */
TableScans find_table_scans(Query *query);
/* Limits within which the rows that meet its conditions lie. */
FileBounds scan_bounds(Query *query, TableScan scan);

typedef struct {
    /* Null for a step that runs once, on no slab, for what a later step must not compute again. */
    const TableSource *table;
    OrdinalList columns; /* of `table`, which make up a slab */
    FileBounds bounds;

    const Query *step;
    /* Reads the kept rows, and gives as few as mean the same. It may be null. */
    const Query *merge;
    int64_t enough_rows; /* after which no more need be kept */
    bool gives_result;   /* the step is all of the query, and nothing is kept */
} Stream;

/* Takes one stream out of the query, and its scan off the list. Fills in the schemas of `slab`,
 * which the step reads, and of `kept`. Returns false if no scan that is left gains by it.
 * The query must be copied before it is planned. */
bool split_off_stream(Query *query, TableScans *scans, TableSource *slab, TableSource *kept,
                      bool may_give_result, Stream *stream);
