/* Prefix sums. templates/cuda/scan.cuh has the method. */

#include "templates/cuda/scan.h"

#include "runtime/cuda/algorithms.h"

static const char kernels[] = "templates/cuda/scan.cu";

/* One block does this many in the time that a second launch would take. */
enum { SINGLE_BLOCK_VALUES = 4 * SCAN_TILE_VALUES };

void gpu_prefix_sums(Device *device, int64_t *values, int64_t count)
{
    GpuFunction *scan = device_library_function(device, kernels, "scan_values");
    PrefixSums sums = {.count = count};
    sums.values = values;
    int64_t blocks = 1;
    if (count > SINGLE_BLOCK_VALUES) {
        blocks = device_grid(device, scan, count / SCAN_THREAD_VALUES);
        sums.totals = device_allocate(device, (size_t)blocks * sizeof *sums.totals);
        device_launch(device, device_library_function(device, kernels, "total_values"), blocks,
                      &sums);
    }
    device_launch(device, scan, blocks, &sums);
    device_free(device, sums.totals);
}
