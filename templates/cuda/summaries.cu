/* Builds totals and trees. */

#include "templates/cuda/scan.cuh"
#include "templates/cuda/summaries.h"

template <class Total> static void sum_segments(const TotalsJob &job)
{
    total_segment(job.totalling.rows, (Total *)job.segments,
                  [&](int64_t row) { return (Total)totalled_value(&job.totalling, row); });
}

template <class Total> static void fill_totals(const TotalsJob &job)
{
    Total *totals = (Total *)job.totalling.totals;
    Total all = scan_segment(
        job.totalling.rows, (const Total *)job.segments,
        [&](int64_t row) { return (Total)totalled_value(&job.totalling, row); },
        [&](int64_t row, Total before) { totals[row] = before; });
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        totals[job.totalling.rows] = all;
}

extern "C" __global__ void sum_narrow_segments(const TotalsJob job)
{
    sum_segments<uint64_t>(job);
}

extern "C" __global__ void sum_wide_segments(const TotalsJob job)
{
    sum_segments<Int128>(job);
}

extern "C" __global__ void fill_narrow_totals(const TotalsJob job)
{
    fill_totals<uint64_t>(job);
}

extern "C" __global__ void fill_wide_totals(const TotalsJob job)
{
    fill_totals<Int128>(job);
}

extern "C" __global__ void place_texts(const Totalling job)
{
    for_each_item(job.rows, [&](int64_t row) { place_totalled_text(&job, row); });
}

extern "C" __global__ void fill_level(const __grid_constant__ LevelJob job)
{
    for_each_item(tree_level_blocks(&job.tree, job.level),
                  [&](int64_t block) { tree_fill_block(&job.tree, job.level, block); });
}

extern "C" __global__ void give_ranks(const WaveletJob job)
{
    for_each_item(job.wavelet.rows, [&](int64_t rank) { wavelet_give_rank(&job, rank); });
}

extern "C" __global__ void gather_words(const WaveletJob job)
{
    for_each_item(wavelet_words(&job.wavelet),
                  [&](int64_t word) { wavelet_gather_word(&job, word); });
}

extern "C" __global__ void move_words(const WaveletJob job)
{
    for_each_item(wavelet_words(&job.wavelet),
                  [&](int64_t word) { wavelet_move_word(&job, word); });
}
