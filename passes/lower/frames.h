/* Where a row of a window stands among the sorted rows: its partition, its peers and its frame. */
#pragma once

#include "passes/lower/operators.h"
#include "passes/lower/runs.h"

/* The rows that have a flag, and their numbers among themselves. */
typedef struct {
    Field *flag;
    Field *rows; /* lists them, and then the number of all rows. Made on first use */
} Flagged;

typedef struct {
    Lowering *lowering;
    Builder *builder;
    NewBuffer sorted;
    Field *count; /* of the rows */
    bool has_partitions;
    Flagged partitions, peers; /* the first row of each */
    /* The last sort key, as two fields that ascend in each partition. The first is null without
     * NULLs. */
    Field *key_side, *key;
    Direction direction;
} Frames;

/* Goes from a scan of the window's input to the pipeline that fills `sorted` with it, in order. */
Frames begin_frames(Lowering *lowering, Plan *window);

/* The rest are for the pipeline that scans `sorted`. */

/* How many flagged rows come before `row`. */
Value *flagged_before(const Frames *frames, const Flagged *flagged, Value *row);
/* The row that so many flagged ones come before, or the end of all rows. */
Value *flagged_row(const Frames *frames, Flagged *flagged, Value *number);

Run find_partition(Frames *frames);
Run find_peers(Frames *frames);
/* It lies within the partition, and does not end before it begins. */
Run find_frame(Frames *frames, const Expression *call);
