/* Reductions: in each thread where a map has very few entries, in the block's shared
 * memory where it fits there or a group is cached, and otherwise in the map itself. */
#pragma once

#include "templates/cuda/peers.cuh"

template <class T> bool is_identity(Reduction reduction, T value)
{
    if constexpr (machine_type_of<T> == MACHINE_TEXT)
        return !value.bytes;
    else
        return value == identity_of<T>(reduction);
}

template <class T> void add_to_map(Reduction reduction, char *accumulator, T value, uint32_t *locks)
{
    if (!is_identity(reduction, value))
        combine_atomically(reduction, accumulator, value, locks);
}

struct SameEntry {
    int32_t operator()(int entry) const
    {
        return entry;
    }
};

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

    /* `entry_of` gives the map's entry for one of these. */
    template <class EntryOf = SameEntry>
    void publish(char *field, size_t entry_bytes, uint32_t *locks,
                 const EntryOf &entry_of = {}) const
    {
        for (int entry = (int)threadIdx.x; entry < ENTRIES; entry += GPU_BLOCK_THREADS)
            add_to_map(REDUCTION, field + entry_of(entry) * entry_bytes, values[entry], locks);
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
