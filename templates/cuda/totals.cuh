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

/* Each thread's own accumulators for one field. Sums may be narrower than the field,
 * and must then be flushed before they overflow.
 *
 * With one column they are a thread's registers. With one for each thread they are in
 * shared memory, where an update is three instructions and no two lanes share a bank. */
template <Reduction REDUCTION, class Partial, int ENTRIES, int COLUMNS = 1> class ThreadTotals
{
    Partial partials[ENTRIES][COLUMNS];

    Partial &own(int entry)
    {
        return partials[entry][threadIdx.x % COLUMNS];
    }

    /* Registers cannot be indexed, so all are updated. Multiplying by 0 or 1 and adding is
     * one instruction, where selecting and adding are two. It would not do for an infinity. */
    void add_to_registers(unsigned chosen, Partial value)
    {
        constexpr bool multiplies =
            REDUCTION == REDUCE_ADD && ENTRIES > 1 && machine_type_of<Partial> <= MACHINE_I64;
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            if constexpr (multiplies)
                own(entry) =
                    wrapping_add(own(entry), (Partial)(value * (Partial)(chosen >> entry & 1)));
            else if (chosen >> entry & 1)
                own(entry) = combined(REDUCTION, own(entry), value);
    }

  public:
    void clear()
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            own(entry) = identity_of<Partial>(REDUCTION);
    }

    void add(int32_t entry, Partial value, bool counts)
    {
        if constexpr (COLUMNS == 1)
            add_to_registers(counts ? 1U << entry : 0, value);
        else if (counts)
            own(entry) = combined(REDUCTION, own(entry), value);
    }

    template <class T> void flush(BlockTotals<REDUCTION, T, ENTRIES> &block)
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++)
            block.add_all_lanes(entry, (T)own(entry));
        clear();
    }
};
