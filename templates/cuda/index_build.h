/* What the kernels of index_build.cu take. Each sees the index as it stands so far. */
#pragma once

#include "templates/cuda/scan.h"
#include "templates/order.h"

typedef struct {
    const void *values;
    MachineType type;
} IndexKey;

/* Zero before the survey. Only atomic maxima fill it, so keys have their sign
 * bit flipped, and the least key has all its bits flipped besides. */
typedef struct {
    uint64_t flipped_minimum, maximum;
    uint32_t worst_step; /* a KeyStep */
} SurveyTally;

/* How a key compares with the one before it. */
typedef enum { KEY_RISES, KEY_REPEATS, KEY_FALLS } KeyStep;

#define KEY_SIGN_BIT (UINT64_C(1) << 63)

typedef struct {
    IndexKey key;
    int32_t rows;
    SurveyTally *tally;
} Surveying;

typedef struct {
    Index index;
    IndexKey key;
    uint64_t *bits; /* zeros */
    int32_t *ranks;
    int32_t *totals;   /* the bits in each block's segment of the words */
    int32_t *distinct; /* zero */
} BitmapFilling;

/* Copies one key into the records of a hashed index, and describes it. */
typedef struct {
    IndexKey key;
    int32_t first, rows; /* the record of its first row, and how many it has */
    char *target;
    int64_t stride;
    KeyColumn *description;
} KeyCopying;

typedef struct {
    Index index;
    int32_t first; /* the rows before this one are in the table */
    uint64_t *buckets, *filter;
    int32_t *groups;   /* null, or gets that of each row */
    int32_t *distinct; /* zero */
} Hashing;

/* The arrays of a sorted index. */
typedef struct {
    Index index;
    IndexKey key;
    int64_t *sorted;
    int32_t *signposts;
    int32_t *starts;   /* or null */
    int32_t *distinct; /* zero */
} Listing;

/* An item is a row's number under its group. */
enum { GROUP_SHIFT = 32 };

typedef struct {
    Index index;
    IndexKey key;
    const int32_t *groups; /* of each row, if the index is hashed */
    Item *items;           /* null if the rows are already in the order of their groups */
    int32_t *starts, *members;
} Grouping;
