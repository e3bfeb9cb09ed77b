#pragma once

#include "runtime/cuda/device.h"

/* Launches a grid-stride kernel of the library that has work for `threads` threads. */
static inline void launch_over(Device *device, const char *file, const char *name, int64_t threads,
                               const void *parameter)
{
    GpuFunction *function = device_library_function(device, file, name);
    device_launch(device, function, device_grid(device, function, threads), parameter);
}
