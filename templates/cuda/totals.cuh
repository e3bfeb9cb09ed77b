/* Reductions: in registers where a map has very few entries, in the block's shared
 * memory where it fits there, and otherwise in the map itself. Lanes that have the
 * same entry combine their values first, so that a run or a hot key costs one atomic. */
#pragma once

#include "templates/cuda/map.cuh"
#include "templates/cuda/warp.cuh"

/* Returns the row's entry. If the map is full, the row is dropped and the warp gives up. */
template <class Source, class... Keys>
int32_t find_entry(Source &rows, const Launch &launch, bool &live, const MapPiece &map,
                   size_t entry_bytes, Keys... keys)
{
    int32_t entry = live ? upsert(map, entry_bytes, keys...) : 0;
    if (any_lane(entry < 0)) {
        launch.status->map_is_full = 1;
        rows.give_up();
        live = false;
    }
    return live ? entry : 0;
}

/* The live lanes that have this lane's entry. */
inline unsigned find_peers(bool live, int32_t entry)
{
    unsigned peers = __match_any_sync(ALL_LANES, live ? entry : -1);
    return live ? peers : 0;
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
        T next = from_lane(value, __ffs(above) - 1);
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
