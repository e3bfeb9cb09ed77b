/* Runs the steps of a program on the CPU. */
#pragma once

#include "runtime/cpu/kernel.h"
#include "runtime/execution.h"

/* Supplies a kernel's code just before it runs over `rows` rows, which is never
 * 0. Called on the thread that runs the program. Returns null, with `error`
 * filled, on failure. */
typedef struct KernelProvider {
    KernelFunction (*provide)(struct KernelProvider *, int kernel, int64_t rows, Error *error);
} KernelProvider;

/* Runs the program to its end. `profile` is null, or has one item per step.
 * Returns null on failure. The result borrows from the execution, the program,
 * the tables and the kernels' code. */
Execution *execute_program(const Program *program, const Table *const *tables,
                           KernelProvider *provider, const Resources *resources,
                           StepProfile *profile, Error *error);
