/* Gives devices NVRTC, with which they compile the runtime's own kernels when those
 * are first needed. */
#pragma once

#include "runtime/cuda/compiler/toolchain.h"
#include "runtime/cuda/device.h"

/* Finds NVRTC, unless it has been found. Returns false, with an error that names the cause
 * and the remedy, if there is none that suits. `use_cache` holds until the next call. */
bool cuda_add_toolchain(Cuda *cuda, bool use_cache, Error *error);
Toolchain *cuda_toolchain(const Cuda *cuda);
