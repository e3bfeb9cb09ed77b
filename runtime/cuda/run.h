/* Runs a kernel over its source, in as many launches and on as many devices as suit it. */
#pragma once

#include "runtime/cuda/site.h"

/* Leaves all that the kernel wrote at home. Returns the rows that it scanned. */
int64_t gpu_run_kernel(Attempt *attempt, int number);
