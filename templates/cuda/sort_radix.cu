/* One stable pass of a radix sort.
 *
 * Each block counts the digits of its own segment. Prefix sums over all those
 * counts say where each block's items of each digit go. The block then takes its
 * segment a tile at a time, and sorts the tile in shared memory, so that
 * neighbouring threads write neighbouring items. */

#include "templates/cuda/sort.cuh"

static_assert(int(RADIX_DIGITS) == GPU_BLOCK_THREADS);

static unsigned digit_of(const RadixPass &pass, Item item)
{
    return (unsigned)(item >> pass.shift) % RADIX_DIGITS;
}

static int64_t &count_of_own_digit(const RadixPass &pass)
{
    return pass.counts[threadIdx.x * gridDim.x + blockIdx.x];
}

extern "C" __global__ void count_digits(const RadixPass pass)
{
    __shared__ uint32_t counts[RADIX_DIGITS];
    Segment segment = block_segment(pass.source.count, RADIX_TILE_ITEMS);
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int64_t tile = segment.begin; tile < segment.end; tile += RADIX_TILE_ITEMS) {
        const Item *own = pass.source.items + tile + threadIdx.x;
        int left = (int)(segment.end - tile) - (int)threadIdx.x;
        unsigned digits[RADIX_THREAD_ITEMS];
#pragma unroll
        for (int step = 0; step < RADIX_THREAD_ITEMS; step++)
            digits[step] =
                digit_of(pass, step * GPU_BLOCK_THREADS < left ? own[step * GPU_BLOCK_THREADS] : 0);
#pragma unroll
        for (int step = 0; step < RADIX_THREAD_ITEMS; step++)
            if (step * GPU_BLOCK_THREADS < left)
                atomicAdd(&counts[digits[step]], 1U);
    }
    __syncthreads();
    count_of_own_digit(pass) = counts[threadIdx.x];
}

/* A vote on each bit costs the same for any digits, whereas __match_any_sync
 * takes longer the more they differ. */
static unsigned lanes_with_digit(unsigned digit)
{
    unsigned peers = ALL_LANES;
#pragma unroll
    for (int bit = 0; bit < RADIX_BITS; bit++) {
        bool set = digit >> bit & 1;
        peers &= __ballot_sync(ALL_LANES, set) ^ (set ? 0 : ALL_LANES);
    }
    return peers;
}

/* Counts this lane's digit, and returns how many such the warp had before it. */
static int rank_in_warp(int32_t *counts, unsigned digit)
{
    unsigned peers = lanes_with_digit(digit), below = peers & lanes_below();
    int before = counts[digit];
    __syncwarp();
    if (below == 0)
        counts[digit] = before + __popc(peers);
    __syncwarp();
    return before + __popc(below);
}

struct RadixTile {
    Item sorted[RADIX_TILE_ITEMS];
    /* First each warp's count of each digit, then where those items start in `sorted`. */
    int32_t starts[GPU_BLOCK_WARPS][RADIX_DIGITS];
};

/* Returns how many items have this thread's digit. A short tile is filled up with
 * items that sort last. */
static int sort_tile(const RadixPass &pass, const Item *source, int count, RadixTile &tile)
{
    int first = warp_in_block() * GPU_WARP_LANES * RADIX_THREAD_ITEMS + lane();
    int32_t *own_starts = tile.starts[warp_in_block()];
    Item items[RADIX_THREAD_ITEMS];
    int ranks[RADIX_THREAD_ITEMS];
#pragma unroll
    for (int step = 0; step < RADIX_THREAD_ITEMS; step++) {
        int place = first + step * GPU_WARP_LANES;
        items[step] = place < count ? source[place] : UINT64_MAX;
    }
    for (int digit = lane(); digit < RADIX_DIGITS; digit += GPU_WARP_LANES)
        own_starts[digit] = 0;
    __syncwarp();
#pragma unroll
    for (int step = 0; step < RADIX_THREAD_ITEMS; step++)
        ranks[step] = rank_in_warp(own_starts, digit_of(pass, items[step]));
    __syncthreads();

    int total = 0;
    for (auto &counts : tile.starts)
        total += counts[threadIdx.x];
    int start = block_sums(total).before;
    for (auto &counts : tile.starts) {
        int warp_count = counts[threadIdx.x];
        counts[threadIdx.x] = start;
        start += warp_count;
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < RADIX_THREAD_ITEMS; step++)
        tile.sorted[own_starts[digit_of(pass, items[step])] + ranks[step]] = items[step];
    return total;
}

extern "C" __global__ void __launch_bounds__(GPU_BLOCK_THREADS, 3)
    scatter_digits(const RadixPass pass)
{
    __shared__ RadixTile tile;
    /* From a digit's place in the tile to its place in the target. */
    __shared__ int32_t distances[RADIX_DIGITS];
    Segment segment = block_segment(pass.source.count, RADIX_TILE_ITEMS);
    uint32_t next = (uint32_t)count_of_own_digit(pass);
    for (int left = (int)(segment.end - segment.begin); left > 0; left -= RADIX_TILE_ITEMS) {
        int count = min(left, int(RADIX_TILE_ITEMS));
        int total = sort_tile(pass, pass.source.items + ((int)segment.end - left), count, tile);
        distances[threadIdx.x] = (int32_t)next - tile.starts[0][threadIdx.x];
        next += total;
        __syncthreads();
#pragma unroll 4
        for (int place = threadIdx.x; place < count; place += GPU_BLOCK_THREADS) {
            Item item = tile.sorted[place];
            pass.target[distances[digit_of(pass, item)] + place] = item;
        }
        /* The next tile passes a barrier before it touches `sorted` or `distances`. */
    }
}
