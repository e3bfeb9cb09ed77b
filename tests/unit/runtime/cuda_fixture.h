/* CUDA as the compiler has it: the driver, and NVRTC. */
#pragma once

#include "runtime/cuda/compiler/device_compiler.h"

static inline Cuda *open_with_toolchain(bool use_cache, Error *error)
{
    Cuda *cuda = cuda_open(error);
    if (cuda && cuda_add_toolchain(cuda, use_cache, error))
        return cuda;
    cuda_close(cuda);
    return NULL;
}
