/* The steps of building an index. runtime/cuda/index.c puts them in order.
 *
 * Bits and buckets are only ever set. A thread can therefore read them through its
 * cache and skip the atomic if the work is done: a stale value costs no more than
 * the atomic would have. With neighbouring lanes pooling their work too, a key with
 * millions of rows is cheaper than millions of keys. */

#include "templates/cuda/index_build.h"
#include "templates/cuda/probe.cuh"
#include "templates/cuda/scan.cuh"

static int64_t key_at(IndexKey key, int64_t row)
{
    return narrow_integer_at(key.type, key.values, row);
}

static SurveyTally joined_tallies(SurveyTally left, SurveyTally right)
{
    return {max(left.flipped_minimum, right.flipped_minimum), max(left.maximum, right.maximum),
            max(left.worst_step, right.worst_step)};
}

extern "C" __global__ void survey_keys(const Surveying surveying)
{
    SurveyTally tally = {};
#pragma unroll 4
    for (int64_t row = thread_in_grid(); row < surveying.rows; row += threads_in_grid()) {
        int64_t key = key_at(surveying.key, row);
        int64_t before = key_at(surveying.key, row > 0 ? row - 1 : 0);
        KeyStep step = key < before               ? KEY_FALLS
                       : key == before && row > 0 ? KEY_REPEATS
                                                  : KEY_RISES;
        uint64_t biased = (uint64_t)key ^ KEY_SIGN_BIT;
        tally = joined_tallies(tally, {~biased, biased, (uint32_t)step});
    }
    tally = block_join(tally, joined_tallies);
    if (threadIdx.x == 0) {
        atomicMax((unsigned long long *)&surveying.tally->flipped_minimum,
                  (unsigned long long)tally.flipped_minimum);
        atomicMax((unsigned long long *)&surveying.tally->maximum,
                  (unsigned long long)tally.maximum);
        atomicMax(&surveying.tally->worst_step, tally.worst_step);
    }
}

/* Of a run of lanes whose bits share a word, the first sets them all. */
static void set_bit_together(uint32_t *words, uint32_t offset)
{
    uint32_t word = offset / 32, bits = 1U << offset % 32;
    bool follows = __shfl_up_sync(ALL_LANES, word, 1) == word && lane() > 0;
    if (any_lane(follows)) {
#pragma unroll
        for (int distance = 1; distance < GPU_WARP_LANES; distance *= 2) {
            uint32_t later_word = __shfl_down_sync(ALL_LANES, word, distance);
            uint32_t later_bits = __shfl_down_sync(ALL_LANES, bits, distance);
            bits |= later_word == word ? later_bits : 0;
        }
    }
    if (!follows && (bits & ~words[word]) != 0)
        atomicOr(&words[word], bits);
}

extern "C" __global__ void set_bits(const BitmapFilling filling)
{
    int64_t last = filling.index.rows - 1;
    for (int64_t row = thread_in_grid(); row - lane() <= last; row += threads_in_grid())
        set_bit_together(
            (uint32_t *)filling.bits,
            (uint32_t)index_offset(filling.index.base, key_at(filling.key, min(row, last))));
}

extern "C" __global__ void count_bits(const BitmapFilling filling)
{
    int32_t total = total_segment(index_bitmap_words(&filling.index), filling.totals,
                                  [&](int64_t word) { return bits_count(filling.bits[word]); });
    if (threadIdx.x == 0)
        atomicAdd(filling.distinct, total);
}

extern "C" __global__ void rank_bits(const BitmapFilling filling)
{
    scan_segment(
        index_bitmap_words(&filling.index), filling.totals,
        [&](int64_t word) { return bits_count(filling.bits[word]); },
        [&](int64_t word, int32_t before) { filling.ranks[word] = before; });
}

extern "C" __global__ void copy_key(const KeyCopying copying)
{
    bool wide = copying.key.type > MACHINE_I64;
    if (thread_in_grid() == 0)
        *copying.description = {wide ? copying.key.type : MACHINE_I64, copying.target,
                                copying.stride};
    for (int64_t row = thread_in_grid(); row < copying.rows; row += threads_in_grid()) {
        int64_t *target = (int64_t *)(copying.target + (copying.first + row) * copying.stride);
        if (wide) {
            target[0] = ((const int64_t *)copying.key.values)[2 * row];
            target[1] = ((const int64_t *)copying.key.values)[2 * row + 1];
        } else {
            target[0] = key_at(copying.key, row);
        }
    }
}

static uint64_t hash_of_row(const Index &index, int64_t row)
{
    uint64_t hash = 0;
    for (int key = 0; key < index.key_count; key++)
        hash = hash_key(hash, index.keys[key].type, key_address(index.keys[key], row));
    return hash;
}

/* Returns the row's group, which is the row itself if it is first to claim a bucket. */
static int32_t insert(const Hashing &hashing, int32_t row, uint64_t hash)
{
    const Index &index = hashing.index;
    for (uint32_t attempts = 0;; attempts++) {
        uint64_t *place = &hashing.buckets[index_bucket_number(&index, hash, attempts)];
        uint64_t bucket = *place;
        if (bucket == 0)
            bucket = atomicCAS((unsigned long long *)place, 0ULL,
                               (unsigned long long)index_bucket(hash, row));
        if (bucket == 0) {
            atomicOr((unsigned long long *)&hashing.filter[hash >> index.filter_shift],
                     (unsigned long long)index_filter_bits(hash));
            return row;
        }
        int32_t group = index_bucket_row(bucket);
        if (index_bucket_may_hold(bucket, hash) &&
            keys_equal(index.keys, group, index.keys, row, index.key_count))
            return group;
    }
}

extern "C" __global__ void insert_rows(const Hashing hashing)
{
    const Index &index = hashing.index;
    int32_t distinct = 0;
    for (int64_t row = hashing.first + thread_in_grid(); row - lane() < index.rows;
         row += threads_in_grid()) {
        bool present = row < index.rows;
        uint64_t hash = present ? hash_of_row(index, row) : 0;
        /* Of the lanes that seem to share a key, one goes first, and the others find its bucket. */
        bool follows = __match_any_sync(ALL_LANES, (uint32_t)hash) & lanes_below();
#pragma unroll 1
        for (int turn = 0; turn < 2; turn++) {
            if (present && follows == (turn == 1)) {
                int32_t group = insert(hashing, (int32_t)row, hash);
                distinct += group == row;
                if (hashing.groups)
                    hashing.groups[row] = group;
            }
            __syncwarp();
        }
    }
    distinct = block_sums(distinct).all;
    if (threadIdx.x == 0)
        atomicAdd(hashing.distinct, distinct);
}

extern "C" __global__ void widen_keys(const Listing listing)
{
    for_each_item(listing.index.rows,
                  [&](int64_t row) { listing.sorted[row] = key_at(listing.key, row); });
}

extern "C" __global__ void index_sorted_keys(const __grid_constant__ Listing listing)
{
    const Index &index = listing.index;
    for_each_item(index.signpost_count + 1, [&](int64_t post) {
        int64_t key = (int64_t)((uint64_t)index.base + ((uint64_t)post << index.signpost_shift));
        listing.signposts[post] = post < index.signpost_count
                                      ? index_first_not_below(index, 0, index.rows, key)
                                      : index.rows;
    });
    int32_t distinct = 0;
    for_each_item(index.rows, [&](int64_t row) {
        distinct += listing.starts ? index_start_sorted_group(&index, listing.starts, (int32_t)row)
                                   : row == 0 || index.sorted[row - 1] != index.sorted[row];
    });
    distinct = block_sums(distinct).all;
    if (threadIdx.x == 0)
        atomicAdd(listing.distinct, distinct);
}

static int32_t group_of_row(const Grouping &grouping, int64_t row)
{
    return grouping.groups ? grouping.groups[row]
                           : index_span_group(grouping.index, key_at(grouping.key, row));
}

extern "C" __global__ void place_unique_rows(const Grouping grouping)
{
    for_each_item(grouping.index.rows, [&](int64_t row) {
        grouping.members[group_of_row(grouping, row)] = (int32_t)row;
    });
}

extern "C" __global__ void make_items(const Grouping grouping)
{
    for_each_item(grouping.index.rows, [&](int64_t row) {
        grouping.items[row] = (Item)group_of_row(grouping, row) << GROUP_SHIFT | (Item)row;
    });
}

static int32_t group_at(const Grouping &grouping, int64_t position)
{
    return grouping.items ? (int32_t)(grouping.items[position] >> GROUP_SHIFT)
                          : group_of_row(grouping, position);
}

/* No key leads to an empty group, so only the others get a start and an end. */
extern "C" __global__ void list_groups(const Grouping grouping)
{
    int32_t rows = grouping.index.rows;
    for (int64_t position = thread_in_grid(); position < rows; position += threads_in_grid()) {
        int32_t group = group_at(grouping, position);
        int32_t before = position > 0 ? group_at(grouping, position - 1) : -1;
        if (group != before)
            grouping.starts[before + 1] = grouping.starts[group] = (int32_t)position;
        if (position == rows - 1)
            grouping.starts[group + 1] = rows;
        if (grouping.items)
            grouping.members[position] = row_of_item(grouping.items[position], GROUP_SHIFT);
    }
}
