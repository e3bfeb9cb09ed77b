/* The layout of an index, and how to find one key in it.
 *
 * Every kind takes the same three steps, and leaves out those it can:
 *
 *     key --kind--> group --starts--> positions --members--> rows
 *
 * Unique keys need no `starts`, since each group is one position. Keys that
 * ascend need no `members`, since each position is the row itself. */
#pragma once

#include "templates/hash.h"

typedef enum {
    INDEX_ALL,    /* no keys, or no rows: group 0 holds every row */
    INDEX_RANGE,  /* every key of the span is present; its group is its offset */
    INDEX_BITMAP, /* a bit for each key of the span, and no groups */
    INDEX_ARRAY,  /* a bitmap; a key's group is its offset */
    INDEX_RANKED, /* a bitmap; a key's group is the number of keys below it */
    INDEX_HASHED, /* a key's group is one of the rows that have it */
    INDEX_SORTED, /* the keys ascend, and are searched; a key's group is its first row */
} IndexKind;

enum { SORTED_PADDING = 8 };

typedef struct {
    IndexKind kind;
    int32_t rows;
    int32_t distinct;

    /* The keys lie in [base, base + span), and span is at most INT32_MAX. */
    int64_t base;
    uint64_t span;
    const uint64_t *bits; /* bit `span` is there too, and is clear */
    const int32_t *ranks; /* the bits set before each word */

    /* Open addressing, at most half full, behind a Bloom filter. */
    const uint64_t *buckets;
    const uint64_t *filter;
    int bucket_shift, filter_shift;
    const KeyColumn *keys; /* of each row */
    int key_count;

    /* The key of each row, and then SORTED_PADDING times INT64_MAX. */
    const int64_t *sorted;
    /* A GPU has these in place of the padding: for each n up to the count, the first
     * row whose offset is at least n << signpost_shift. */
    const int32_t *signposts;
    int32_t signpost_count, signpost_shift;

    /* Group g has the positions from starts[g] up to starts[g + 1]. */
    const int32_t *starts;
    const int32_t *members;
} Index;

static inline int64_t index_bitmap_words(const Index *index)
{
    return (int64_t)(index->span / 64) + 1;
}

/* Some groups may be empty, if the index is hashed, sorted or an array. No key leads to those. */
static inline int64_t index_group_count(const Index *index)
{
    if (index->kind == INDEX_HASHED || index->kind == INDEX_SORTED)
        return index->rows;
    return index->kind == INDEX_ARRAY ? (int64_t)index->span : index->distinct;
}

/* Wraps around, so that keys on either side of the span are at or above `span`. */
static inline uint64_t index_offset(int64_t base, int64_t key)
{
    return (uint64_t)key - (uint64_t)base;
}

static inline bool index_has_bit(const uint64_t *bits, uint64_t offset)
{
    return bits[offset >> 6] >> (offset & 63) & 1;
}

static inline void index_set_bit(uint64_t *bits, uint64_t offset)
{
    bits[offset >> 6] |= UINT64_C(1) << (offset & 63);
}

static inline int32_t index_rank(const uint64_t *bits, const int32_t *ranks, uint64_t offset)
{
    uint64_t below = (UINT64_C(1) << (offset & 63)) - 1;
    return ranks[offset >> 6] + bits_count(bits[offset >> 6] & below);
}

/* A key sets four bits in one word of the filter, so that a test is one load. */
static inline uint64_t index_filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63) |
           UINT64_C(1) << (hash >> 12 & 63) | UINT64_C(1) << (hash >> 18 & 63);
}

static inline bool index_filter_passes(const uint64_t *filter, int shift, uint64_t hash)
{
    return (index_filter_bits(hash) & ~filter[hash >> shift]) == 0;
}

/* A bucket holds the low half of a hash above 1 plus a row. No key is set
 * aside to mean "empty": an empty bucket is 0, and so holds row -1. */
static inline uint64_t index_bucket(uint64_t hash, int32_t row)
{
    return hash << 32 | ((uint32_t)row + 1);
}

static inline int32_t index_bucket_row(uint64_t bucket)
{
    return (int32_t)(uint32_t)bucket - 1;
}

static inline bool index_bucket_may_hold(uint64_t bucket, uint64_t hash)
{
    return bucket >> 32 == (uint32_t)hash;
}

/* Where a key looks after it has tried `attempts` buckets. */
static inline uint64_t index_bucket_number(const Index *index, uint64_t hash, uint64_t attempts)
{
    return (hash + (attempts << index->bucket_shift)) >> index->bucket_shift;
}

/* Returns the group of one row of `keys` in a hashed index, or -1. */
static inline int32_t index_find_hashed(const Index *index, const KeyColumn *keys, int64_t row,
                                        uint64_t hash)
{
    for (uint64_t attempts = 0;; attempts++) {
        uint64_t bucket = index->buckets[index_bucket_number(index, hash, attempts)];
        int32_t group = index_bucket_row(bucket);
        if (group < 0 || (index_bucket_may_hold(bucket, hash) &&
                          keys_equal(index->keys, group, keys, row, index->key_count)))
            return group;
    }
}

/* The first row from `low` on whose key is at least `key`, or `rows`, in a sorted
 * index. It looks twice as far at each step, so a near row is found soon. */
static inline int32_t index_gallop(const Index *index, int64_t low, int64_t key)
{
    int64_t count = 1;
    for (; low + count <= index->rows && index->sorted[low + count - 1] < key; count *= 2)
        low += count;
    for (count = low + count <= index->rows ? count : index->rows - low; count > 0; count /= 2)
        low += (count - count / 2) & -(int64_t)(index->sorted[low + count / 2] < key);
    return (int32_t)low;
}

/* Returns whether a row of a sorted index starts a group. If so, gives `starts` its two ends. */
static inline bool index_start_sorted_group(const Index *index, int32_t *starts, int32_t row)
{
    int64_t key = index->sorted[row];
    if (row > 0 && index->sorted[row - 1] == key)
        return false;
    int32_t end = key == INT64_MAX ? index->rows : index_gallop(index, row + 1, key + 1);
    starts[row] = row;
    /* After a group of one row, the next group writes the same. */
    if (end > row + 1 || end == index->rows)
        starts[row + 1] = end;
    return true;
}
