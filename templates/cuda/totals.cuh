/* Reductions: in registers where a map has very few entries, in the block's shared
 * memory where it fits there, and otherwise in the map itself. Lanes that have the
 * same entry combine their values first, so that a run or a hot key costs one atomic. */
#pragma once

#include "templates/cuda/map.cuh"
#include "templates/cuda/warp.cuh"

/* The live lanes that have this lane's number. */
inline unsigned find_peers(bool live, uint32_t number)
{
    unsigned peers = __match_any_sync(ALL_LANES, number) & __ballot_sync(ALL_LANES, live);
    return live ? peers : 0;
}

inline int first_of(unsigned lanes)
{
    return __ffs(lanes) - 1;
}

/* Live lanes that have this lane's keys. One whose hash merely collides goes alone. */
template <class... Keys> unsigned find_peers_by_keys(bool live, uint64_t hash, Keys... keys)
{
    unsigned peers = find_peers(live, (uint32_t)hash);
    bool follows = peers & lanes_below();
    if (!any_lane(follows))
        return peers;
    auto differs = [&](auto key) {
        auto leading = from_lane(key, first_of(peers));
        return follows && !equals_key(&leading, key);
    };
    bool is_alone = false;
    ((is_alone |= differs(keys)), ...);
    unsigned loners = __ballot_sync(ALL_LANES, is_alone);
    return is_alone ? 1U << lane() : peers & ~loners;
}

struct Group {
    int32_t entry;
    unsigned peers;
};

/* Only the first of the peers searches the map. If that is full, the warp
 * drops its rows and gives up. */
template <class Source, class... Keys>
Group find_group(Source &rows, const Launch &launch, bool &live, const MapPiece &map,
                 size_t entry_bytes, Keys... keys)
{
    uint64_t hash = live ? hash_keys(keys...) : 0;
    unsigned peers = find_peers_by_keys(live, hash, keys...);
    int32_t entry = first_of(peers) == lane() ? upsert(map, entry_bytes, hash, keys...) : 0;
    if (!any_lane(entry < 0))
        return {from_lane(entry, first_of(peers)), peers};
    launch.status->map_is_full = 1;
    rows.give_up();
    live = false;
    return {};
}

template <class T> bool is_identity(Reduction reduction, T value)
{
    if constexpr (machine_type_of<T> == MACHINE_TEXT)
        return !value.bytes;
    else
        return value == identity_of<T>(reduction);
}

/* Gives the first of the peers their total, and the others the identity. In each
 * round, every other lane that is left takes over the value of the next. */
template <class T> T total_of_peers(Reduction reduction, unsigned peers, T value, bool counts)
{
    value = peers && counts ? value : identity_of<T>(reduction);
    int rank = __popc(peers & lanes_below());
    bool leads = rank == 0;
    for (unsigned above = peers & ~lanes_below() << 1; any_lane(above); rank /= 2) {
        T next = from_lane(value, first_of(above));
        if (above)
            value = combined(reduction, value, next);
        above &= __ballot_sync(ALL_LANES, rank % 2 == 0);
    }
    return leads ? value : identity_of<T>(reduction);
}

template <class T> void add_to_map(Reduction reduction, char *accumulator, T value, uint32_t *locks)
{
    if (!is_identity(reduction, value))
        combine_atomically(reduction, accumulator, value, locks);
}

/* A block's own accumulators for one field. A barrier follows clearing, and precedes publishing. */
template <Reduction REDUCTION, class T, int ENTRIES> class alignas(16) BlockTotals
{
    T values[ENTRIES];
    uint32_t own_locks[BLOCK_LOCK_COUNT];

  public:
    void clear()
    {
        for (int entry = (int)threadIdx.x; entry < ENTRIES; entry += GPU_BLOCK_THREADS)
            values[entry] = identity_of<T>(REDUCTION);
        if (threadIdx.x < BLOCK_LOCK_COUNT)
            own_locks[threadIdx.x] = 0;
    }

    void add(int32_t entry, T value)
    {
        if (!is_identity(REDUCTION, value))
            combine_atomically<IN_BLOCK>(REDUCTION, (char *)&values[entry], value, own_locks);
    }

    __noinline__ void add_all_lanes(int32_t entry, T value)
    {
        for (int distance = GPU_WARP_LANES / 2; distance > 0; distance /= 2)
            value = combined(REDUCTION, value, from_lane(value, lane() ^ distance));
        if (lane() == 0)
            add(entry, value);
    }

    void publish(char *field, size_t entry_bytes, uint32_t *locks) const
    {
        for (int entry = (int)threadIdx.x; entry < ENTRIES; entry += GPU_BLOCK_THREADS)
            add_to_map(REDUCTION, field + entry * entry_bytes, values[entry], locks);
    }
};

/* A thread's own accumulators for one field. Sums may be narrower than the field,
 * and must then be flushed before they overflow. */
template <Reduction REDUCTION, class Partial, int ENTRIES> class ThreadTotals
{
    Partial partials[ENTRIES];

  public:
    ThreadTotals()
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            partials[entry] = identity_of<Partial>(REDUCTION);
    }

    /* Registers cannot be indexed, so each is updated under its own condition. */
    void add(int32_t wanted, Partial value, bool counts)
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            if (counts && wanted == entry)
                partials[entry] = combined(REDUCTION, partials[entry], value);
    }

    template <class T> void flush(BlockTotals<REDUCTION, T, ENTRIES> &block)
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            block.add_all_lanes(entry, (T)partials[entry]);
        *this = ThreadTotals();
    }
};
