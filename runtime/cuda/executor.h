/* Runs the steps of a program on one or more GPUs. */
#pragma once

#include "runtime/cuda/device.h"
#include "runtime/execution.h"

/* Some devices, and the columns that are kept on them between queries. */
typedef struct Gpus Gpus;

/* Takes over the devices, of which the first is home: it merges and seals states. */
Gpus *gpus_create(Device *const *devices, int count);
void gpus_destroy(Gpus *gpus);
int gpus_count(const Gpus *gpus);
Device *gpus_device(const Gpus *gpus, int number);

/* `functions[device * kernel_count + kernel]` is a kernel's code on a device.
 * Otherwise as execute_program. The result is in host memory, and borrows only
 * from the execution and the program. `transfer_seconds` gets the time spent
 * moving tables and results. */
Execution *gpus_execute(Gpus *gpus, const Program *program, const Table *const *tables,
                        GpuFunction *const *functions, const Resources *resources,
                        StepProfile *profile, double *transfer_seconds, Error *error);
