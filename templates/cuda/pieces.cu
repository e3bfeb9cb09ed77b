/* Readies the pieces that a launch writes, and turns them into arrays afterwards. */

#include "templates/cuda/grid.cuh"
#include "templates/cuda/pieces.h"
#include "templates/cuda/warp.cuh"
#include "templates/reduce.h"

/* Both ends are aligned to the size, or to 8 bytes if that is less. */
inline void copy_element(char *target, const char *source, int size)
{
    switch (size) {
    case 1: *target = *source; break;
    case 2: *(uint16_t *)target = *(const uint16_t *)source; break;
    case 4: *(uint32_t *)target = *(const uint32_t *)source; break;
    case 16: ((uint64_t *)target)[1] = ((const uint64_t *)source)[1]; [[fallthrough]];
    default: *(uint64_t *)target = *(const uint64_t *)source; break;
    }
}

/* The entries hold zeros. */
extern "C" __global__ void set_identities(const __grid_constant__ MapJob job)
{
    for (int number = job.key_count; number < job.field_count; number++) {
        EntryField field = map_job_fields(&job)[number];
        Int128 identity = reduce_identity(field.reduction, field.type, field.size);
        if (identity == 0)
            continue;
        for_each_item(job.slots, [&](int64_t slot) {
            char *target = job.map.entries + slot * job.entry_bytes + field.offset;
            if (field.size == 16)
                ((uint64_t *)target)[1] = (uint64_t)(identity >> 64);
            switch (field.size) {
            case 1: *(uint8_t *)target = (uint8_t)identity; break;
            case 2: *(uint16_t *)target = (uint16_t)identity; break;
            case 4: *(uint32_t *)target = (uint32_t)identity; break;
            default: *(uint64_t *)target = (uint64_t)identity; break;
            }
        });
    }
}

extern "C" __global__ void count_keys(const __grid_constant__ MapJob job)
{
    uint32_t keys = 0;
    for_each_item(job.slots, [&](int64_t slot) { keys += job.map.states[slot] != 0; });
    keys = running_total(keys);
    if (lane() == GPU_WARP_LANES - 1 && keys > 0)
        atomicAdd((unsigned long long *)job.count, (unsigned long long)keys);
}

inline void unpack_entry(const MapJob &job, int64_t slot, int64_t row)
{
    const char *entry = job.map.entries + slot * job.entry_bytes;
    for (int number = 0; number < job.field_count; number++) {
        const EntryField &field = map_job_fields(&job)[number];
        copy_element(field.array + row * field.size, entry + field.offset, field.size);
    }
}

extern "C" __global__ void unpack_direct(const __grid_constant__ MapJob job)
{
    for_each_item(job.slots, [&](int64_t slot) { unpack_entry(job, slot, slot); });
}

/* A warp takes a tile of slots, and numbers all of its keys with one atomic. */
extern "C" __global__ void unpack_hashed(const __grid_constant__ MapJob job)
{
    for (int64_t tile = thread_in_grid() / GPU_WARP_LANES * GPU_TILE_ROWS; tile < job.slots;
         tile += threads_in_grid() * GPU_THREAD_ROWS) {
        unsigned used[GPU_THREAD_ROWS];
        unsigned long long keys = 0, row = 0;
#pragma unroll
        for (int turn = 0; turn < GPU_THREAD_ROWS; turn++) {
            int64_t slot = tile + turn * GPU_WARP_LANES + lane();
            used[turn] = __ballot_sync(ALL_LANES, slot < job.slots && job.map.states[slot] != 0);
            keys += __popc(used[turn]);
        }
        if (lane() == 0 && keys > 0)
            row = atomicAdd((unsigned long long *)job.count, keys);
        row = from_lane(row, 0);
#pragma unroll
        for (int turn = 0; turn < GPU_THREAD_ROWS; turn++) {
            if (used[turn] >> lane() & 1)
                unpack_entry(job, tile + turn * GPU_WARP_LANES + lane(),
                             (int64_t)row + __popc(used[turn] & lanes_below()));
            row += __popc(used[turn]);
        }
    }
}

extern "C" __global__ void gather_rows(GatherJob job)
{
    for_each_item(job.rows, [&](int64_t row) {
        copy_element(job.target + row * job.size, job.source + (int64_t)job.order[row] * job.size,
                     job.size);
    });
}
