/* Sums across a block, and across a grid in which no block waits for another.
 *
 * Each block owns one segment of the values. A first kernel totals the segments.
 * In a second, with the same grid, each block adds up the totals before its own,
 * and carries on from there. */
#pragma once

#include "templates/cuda/grid.cuh"
#include "templates/cuda/scan.h"
#include "templates/cuda/warp.cuh"

struct Segment {
    int64_t begin, end;
};

/* This block's even share of `count` things, in whole tiles. It may be empty. */
inline Segment block_segment(int64_t count, int tile)
{
    int64_t tiles = (count + tile - 1) / tile;
    int64_t end = tiles * (blockIdx.x + 1) / gridDim.x * tile;
    return {tiles * blockIdx.x / gridDim.x * tile, end < count ? end : count};
}

template <class T> struct BlockSums {
    T before, all; /* over the threads below this one, and over the block */
};

/* Every thread of the block must call each function from here on. */
template <class T> BlockSums<T> block_sums(T value)
{
    __shared__ T warp_totals[GPU_BLOCK_WARPS];
    T running = running_total(value);
    if (lane() == GPU_WARP_LANES - 1)
        warp_totals[warp_in_block()] = running;
    __syncthreads();
    BlockSums<T> sums = {running - value, 0};
#pragma unroll
    for (int warp = 0; warp < GPU_BLOCK_WARPS; warp++) {
        sums.before += warp < warp_in_block() ? warp_totals[warp] : 0;
        sums.all += warp_totals[warp];
    }
    __syncthreads();
    return sums;
}

/* Combines a value from each thread, in no particular order. Only thread 0 gets the result. */
template <class T, class Join> T block_join(T value, Join join)
{
    __shared__ T warp_values[GPU_BLOCK_WARPS];
#pragma unroll
    for (int distance = 1; distance < GPU_WARP_LANES; distance *= 2)
        value = join(value, from_lane(value, lane() ^ distance));
    if (lane() == 0)
        warp_values[warp_in_block()] = value;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < GPU_BLOCK_WARPS; warp++)
        value = join(value, warp_values[warp]);
    __syncthreads();
    return value;
}

template <class T, class Load> T block_total(Segment segment, Load load)
{
    T total = 0;
#pragma unroll 4
    for (int64_t place = segment.begin + threadIdx.x; place < segment.end;
         place += GPU_BLOCK_THREADS)
        total += load(place);
    return block_sums(total).all;
}

/* The first kernel. Returns the total of this block's segment. */
template <class T, class Load> T total_segment(int64_t count, T *totals, Load load)
{
    T total = block_total<T>(block_segment(count, SCAN_TILE_VALUES), load);
    if (threadIdx.x == 0)
        totals[blockIdx.x] = total;
    return total;
}

/* The second kernel. Gives `store` each place with the sum of the values before
 * it, and returns the sum up to the end of this block's segment. */
template <class T, class Load, class Store>
T scan_segment(int64_t count, const T *totals, Load load, Store store)
{
    Segment segment = block_segment(count, SCAN_TILE_VALUES);
    T carried = block_total<T>({0, blockIdx.x}, [&](int64_t block) { return totals[block]; });
    for (int64_t tile = segment.begin; tile < segment.end; tile += SCAN_TILE_VALUES) {
        int64_t first = tile + threadIdx.x * SCAN_THREAD_VALUES;
        T before[SCAN_THREAD_VALUES], own = 0;
#pragma unroll
        for (int step = 0; step < SCAN_THREAD_VALUES; step++) {
            before[step] = own;
            own += first + step < segment.end ? load(first + step) : 0;
        }
        BlockSums<T> sums = block_sums(own);
#pragma unroll
        for (int step = 0; step < SCAN_THREAD_VALUES; step++)
            if (first + step < segment.end)
                store(first + step, carried + sums.before + before[step]);
        carried += sums.all;
    }
    return carried;
}
