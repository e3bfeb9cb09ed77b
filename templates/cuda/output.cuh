/* Appending to a buffer when rows are dropped or multiplied on the way. */
#pragma once

#include "templates/cuda/warp.cuh"

/* For wide rows. Returns where to write this one, or -1 if it is not to be. */
inline int64_t take_place(const BufferPiece &piece, bool live, int64_t row)
{
    int64_t place = take_numbers(piece.count, live);
    if (!live || place >= piece.capacity)
        return -1;
    if (piece.ordinals)
        piece.ordinals[place] = row;
    return place;
}

/* Collects a warp's narrow rows in shared memory, and writes them out in
 * coalesced runs with one atomic for each. */
template <bool ORDERED, class... Fields> class Outbox
{
    static constexpr int BYTES = 2048;
    static constexpr int ROW_BYTES = ((ORDERED ? sizeof(int64_t) : 0) + ... + sizeof(Fields));
    static constexpr int ROWS =
        BYTES / (ROW_BYTES ? ROW_BYTES : 1) / GPU_WARP_LANES * GPU_WARP_LANES;
    static_assert(ROWS >= GPU_WARP_LANES);

    const BufferPiece &piece;
    char *staged; /* one run of ROWS values for each field */
    int count = 0;

    template <class T> static T *next_run(char *&runs)
    {
        runs += ROWS * sizeof(T);
        return (T *)runs - ROWS;
    }

    template <class T> void write_out(char *&runs, T *field, int64_t first) const
    {
        const T *values = next_run<T>(runs);
        for (int item = lane(); field && item < count && first + item < piece.capacity;
             item += GPU_WARP_LANES)
            field[first + item] = values[item];
    }

  public:
    explicit Outbox(const BufferPiece &given) : piece(given)
    {
        __shared__ uint4 boxes[GPU_BLOCK_WARPS][BYTES / sizeof(uint4)];
        staged = (char *)boxes[warp_in_block()];
    }

    /* The caller flushes before the next push if this returns true. */
    bool push(bool live, int64_t row, Fields... values)
    {
        unsigned writers = __ballot_sync(ALL_LANES, live);
        int place = count + __popc(writers & lanes_below());
        char *runs = staged;
        if (live && ORDERED)
            next_run<int64_t>(runs)[place] = row;
        if (live)
            ((next_run<Fields>(runs)[place] = values), ...);
        count += __popc(writers);
        return count > ROWS - GPU_WARP_LANES;
    }

    void flush(Fields *...fields)
    {
        unsigned long long first = 0;
        if (lane() == 0 && count > 0)
            first = atomicAdd((unsigned long long *)piece.count, (unsigned long long)count);
        __syncwarp();
        first = from_lane(first, 0);
        char *runs = staged;
        if (ORDERED)
            write_out(runs, piece.ordinals, (int64_t)first);
        (write_out(runs, fields, (int64_t)first), ...);
        __syncwarp();
        count = 0;
    }
};
