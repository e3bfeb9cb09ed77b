/* Probing an index from a GPU kernel.
 *
 * Each lane probes on its own, so these may be called under divergence. Keys are
 * int64_t, Int128 or Text. The kind of the index is known only at run time, but
 * the types of the keys rule most kinds out: all that is not one int64_t is
 * hashed, unless there are no rows. */
#pragma once

#include "templates/cuda/atomic.cuh"

/* The positions from `next` up to `end`. */
struct Matches {
    int32_t next, end;
};

template <class... Keys> uint64_t index_hash(Keys... keys)
{
    uint64_t hash = 0;
    ((hash = hash_key(hash, machine_type_of<Keys>, (const char *)&keys)), ...);
    return hash;
}

/* A hashed index holds the keys of a row side by side, as one record. */
template <class... Keys> bool index_record_holds(const char *record, Keys... keys)
{
    return ((record += sizeof keys,
             key_equal(machine_type_of<Keys>, record - sizeof keys, (const char *)&keys)) &&
            ...);
}

/* The group of the keys in a hashed index, or -1. */
template <class... Keys> int32_t index_search(const Index &index, Keys... keys)
{
    constexpr int64_t record_bytes = (sizeof keys + ...);
    uint64_t hash = index_hash(keys...);
    if (!index_filter_passes(index.filter, index.filter_shift, hash))
        return -1;
    const char *records = index.keys[0].values;
    for (uint32_t attempts = 0;; attempts++) {
        uint64_t bucket = index.buckets[index_bucket_number(&index, hash, attempts)];
        int32_t group = index_bucket_row(bucket);
        if (group < 0 || (index_bucket_may_hold(bucket, hash) &&
                          index_record_holds(records + group * record_bytes, keys...)))
            return group;
    }
}

/* Among the rows from `low` up to `high` of a sorted index. */
inline int32_t index_first_not_below(const Index &index, int32_t low, int32_t high, int64_t key)
{
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (__ldg(&index.sorted[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The group of the key in a sorted index, or -1. When the probing keys ascend too, the lanes
 * of a warp read the same few lines of the cache, and the index is read once from end to end. */
inline int32_t index_search_sorted(const Index &index, int64_t key)
{
    uint64_t post = index_offset(index.base, key) >> index.signpost_shift;
    if (post >= (uint64_t)index.signpost_count)
        return -1;
    int32_t end = __ldg(&index.signposts[post + 1]);
    int32_t row = index_first_not_below(index, __ldg(&index.signposts[post]), end, key);
    return row < end && __ldg(&index.sorted[row]) == key ? row : -1;
}

/* A key outside the span gets the offset of the clear bit that follows it. */
inline uint32_t index_clamped_offset(const Index &index, int64_t key)
{
    uint64_t offset = index_offset(index.base, key);
    return (uint32_t)(offset < index.span ? offset : index.span);
}

/* As index_has_bit, on the half word that fits one register. */
inline unsigned index_bit(const Index &index, uint32_t offset)
{
    return __ldg((const uint32_t *)index.bits + offset / 32) >> offset % 32 & 1;
}

/* These two are for an index that has rows, and is neither hashed nor sorted. */
inline bool index_span_holds(const Index &index, int64_t key)
{
    if (index.kind == INDEX_RANGE)
        return index_offset(index.base, key) < index.span;
    return index_bit(index, index_clamped_offset(index, key));
}

inline int32_t index_span_group(const Index &index, int64_t held_key)
{
    uint32_t offset = (uint32_t)index_offset(index.base, held_key);
    return index.kind == INDEX_RANKED ? index_rank(index.bits, index.ranks, offset)
                                      : (int32_t)offset;
}

template <class... Keys> constexpr bool index_may_be_span = false;
template <> constexpr bool index_may_be_span<int64_t> = true;

/* The cheapest test that passes every key of the index. */
template <class... Keys> bool index_may_contain(const Index &index, Keys... keys)
{
    if (sizeof...(Keys) == 0 || index.kind == INDEX_ALL)
        return index.rows > 0;
    if constexpr (index_may_be_span<Keys...>)
        if (index.kind != INDEX_HASHED)
            return index.kind == INDEX_SORTED || index_span_holds(index, keys...);
    return index_filter_passes(index.filter, index.filter_shift, index_hash(keys...));
}

template <class... Keys> bool index_contains(const Index &index, Keys... keys)
{
    if constexpr (sizeof...(Keys) > 0)
        if (index.kind == INDEX_HASHED)
            return index_search(index, keys...) >= 0;
    if constexpr (index_may_be_span<Keys...>)
        if (index.kind != INDEX_ALL)
            return index.kind == INDEX_SORTED ? index_search_sorted(index, keys...) >= 0
                                              : index_span_holds(index, keys...);
    return index.rows > 0;
}

inline Matches index_positions(const Index &index, int32_t group)
{
    if (group < 0)
        return {};
    if (index.starts)
        return {__ldg(&index.starts[group]), __ldg(&index.starts[group + 1])};
    return {group, group + 1};
}

template <class... Keys> Matches index_find(const Index &index, Keys... keys)
{
    if constexpr (sizeof...(Keys) > 0)
        if (index.kind == INDEX_HASHED)
            return index_positions(index, index_search(index, keys...));
    if constexpr (index_may_be_span<Keys...>) {
        if (index.kind == INDEX_SORTED)
            return index_positions(index, index_search_sorted(index, keys...));
        if (index.kind != INDEX_ALL && index_span_holds(index, keys...))
            return index_positions(index, index_span_group(index, keys...));
    }
    return {0, sizeof...(Keys) == 0 ? index.rows : 0};
}

inline int32_t index_row(const Index &index, int32_t position)
{
    return index.members ? __ldg(&index.members[position]) : position;
}

/* As index_may_contain, for several rows of one integer key. Bit n of `live` stands
 * for keys[n], and the result keeps the bits of those that pass.
 *
 * No load lies behind a branch, so that all are in flight together. A span is tested
 * on the low half of a key, which is cheaper, and may pass a key that is far outside it. */
template <class Key, int ROWS>
unsigned index_sift(const Index &index, const Key (&keys)[ROWS], unsigned live)
{
    static_assert(sizeof(Key) <= sizeof(int64_t) && ROWS < 32);
    auto sift = [&](auto test) {
        unsigned passed = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            passed = __funnelshift_r(passed, test(keys[row], live >> row & 1), 1);
        return passed >> (32 - ROWS) & live;
    };
    uint32_t base = (uint32_t)index.base, span = (uint32_t)index.span;
    if (index.kind >= INDEX_BITMAP && index.kind <= INDEX_RANKED)
        return sift([&](Key key, bool is_live) {
            uint32_t offset = min((uint32_t)key - base, span);
            return (is_live ? __ldg((const uint32_t *)index.bits + offset / 32) : 0) >> offset % 32;
        });
    if (index.kind == INDEX_RANGE)
        return sift([&](Key key, bool) { return (uint32_t)key - base < span; });
    if (index.kind == INDEX_HASHED)
        return sift([&](Key key, bool is_live) {
            uint64_t hash = index_hash((int64_t)key) & -(uint64_t)is_live;
            return index_filter_passes(index.filter, index.filter_shift, hash);
        });
    return index.kind == INDEX_SORTED ? live : 0;
}
