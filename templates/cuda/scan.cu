/* Prefix sums of an array, in place. */

#include "templates/cuda/scan.cuh"

extern "C" __global__ void total_values(const PrefixSums sums)
{
    total_segment(sums.count, sums.totals, [&](int64_t place) { return sums.values[place]; });
}

extern "C" __global__ void scan_values(const PrefixSums sums)
{
    int64_t total = scan_segment(
        sums.count, sums.totals, [&](int64_t place) { return sums.values[place]; },
        [&](int64_t place, int64_t before) { sums.values[place] = before; });
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        sums.values[sums.count] = total;
}
