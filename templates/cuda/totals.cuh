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

/* In each round, every other lane that is left takes over the value of the next. */
template <class T>
void reduce_with_peers(Reduction reduction, unsigned peers, void *accumulator, T value, bool counts,
                       uint32_t *locks)
{
    value = peers && counts ? value : identity_of<T>(reduction);
    int rank = __popc(peers & lanes_below());
    bool leads = peers && rank == 0;
    for (unsigned above = peers & ~lanes_below() << 1; any_lane(above); rank /= 2) {
        T next = from_lane(value, __ffs(above) - 1);
        if (above)
            value = combined(reduction, value, next);
        above &= __ballot_sync(ALL_LANES, rank % 2 == 0);
    }
    if (leads && !is_identity(reduction, value))
        combine_atomically(reduction, (char *)accumulator, value, locks);
}

/* A block's own accumulators for one field. A barrier follows clearing, and precedes publishing. */
template <class T, int ENTRIES> struct alignas(16) BlockTotals {
    T values[ENTRIES];

    void clear(Reduction reduction)
    {
        for (int entry = (int)threadIdx.x; entry < ENTRIES; entry += GPU_BLOCK_THREADS)
            values[entry] = identity_of<T>(reduction);
    }

    void publish(Reduction reduction, char *field, size_t entry_bytes, uint32_t *locks) const
    {
        for (int entry = (int)threadIdx.x; entry < ENTRIES; entry += GPU_BLOCK_THREADS)
            if (!is_identity(reduction, values[entry]))
                combine_atomically(reduction, field + entry * entry_bytes, values[entry], locks);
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

    template <class T> void flush(BlockTotals<T, ENTRIES> &block, uint32_t *locks)
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            flush_one((T)partials[entry], &block.values[entry], locks);
        *this = ThreadTotals();
    }

  private:
    template <class T> static __noinline__ void flush_one(T value, T *total, uint32_t *locks)
    {
        for (int distance = GPU_WARP_LANES / 2; distance > 0; distance /= 2)
            value = combined(REDUCTION, value, from_lane(value, lane() ^ distance));
        if (lane() == 0 && !is_identity(REDUCTION, value))
            combine_atomically(REDUCTION, (char *)total, value, locks);
    }
};
