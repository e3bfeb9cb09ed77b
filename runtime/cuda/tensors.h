/* Tensors: arrays of numbers without NULLs, which come from a GPU's memory or stay in it. */
#pragma once

#include "runtime/cuda/device.h"
#include "runtime/frame.h"

/* Makes a frame's column of one tensor into a column of the table, without its leaving the device.
 * Returns the block that holds it, for `tensor_unload` once the table is gone, or else null. */
void *tensor_load(Device *device, const FrameColumn *source, Table *table, int column,
                  Error *error);
void tensor_unload(Device *device, void *block);

/* A result's columns, in memory that outlasts the connection. A HUGEINT takes 64 bits. */
typedef struct GpuTensors GpuTensors;

/* Whether the types of a program's result are those of tensors. */
bool result_suits_tensors(const Program *program);

/* The arrays on the device of one column of such a result. */
typedef struct {
    const void *values, *validity;
} DeviceColumn;

/* Returns null if the values do not suit tensors, or if the device has failed. */
GpuTensors *tensors_create(Device *device, const Program *program, const DeviceColumn *columns,
                           int64_t rows);
/* They last until each sharer, and their creator, has released them. That accepts null. */
GpuTensors *tensors_share(GpuTensors *tensors);
void tensors_release(GpuTensors *tensors);

int tensors_ordinal(const GpuTensors *tensors);
void *tensors_address(const GpuTensors *tensors, int column);
size_t tensor_element_size(Type type);
bool tensors_download(const GpuTensors *tensors, int column, void *host, size_t bytes,
                      Error *error);
