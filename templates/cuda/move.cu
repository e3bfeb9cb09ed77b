/* Packs texts that are about to leave the device. */

#include "templates/cuda/grid.cuh"
#include "templates/cuda/move.h"

extern "C" __global__ void measure_texts(TextPacking job)
{
    for_each_item(job.count, [&](int64_t row) { measure_text(&job, row); });
}

extern "C" __global__ void pack_texts(TextPacking job)
{
    for_each_item(job.count, [&](int64_t row) { pack_text(&job, row); });
}
