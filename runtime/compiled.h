/* A query as it lies in an object file: constant data that points to its kernels.
 *
 * It has one or two variants. The first may be specialised on the facts of a sample.
 * The last assumes only the schema, and so suits any tables that are valid. */
#pragma once

#include "runtime/cpu/kernel.h"
#include "runtime/cpu/level.h"
#include "runtime/program.h"

/* The build makes TQP_PROGRAM_VERSION from a hash of the headers that both sides depend on. */
#include "runtime/program_version.h"

/* A column as the schema declares it. */
typedef struct {
    const char *name;
    Type type;
    bool not_null;
    /* Of its values that are not NULL, if they are integers: what its CHECKs, or its type, allow.
     */
    Range range;
} CompiledColumn;

/* A PRIMARY KEY or UNIQUE constraint. Rows with a NULL in it are exempt. */
typedef struct {
    const int *columns;
    int column_count;
} CompiledKey;

/* It lists only the columns that the query reads, which is how the program numbers
 * them, and the keys that lie within those. */
typedef struct {
    const char *name;
    const CompiledColumn *columns;
    int column_count;
    const CompiledKey *keys;
    int key_count;
} CompiledTable;

/* What a variant assumes of a table. Facts that are false, a true `has_nulls`, and
 * `distinct` assume nothing. The code reads each column in just the form that its
 * facts give, so one that is stored in another has to be converted. */
typedef struct {
    int64_t most_rows;
    const ColumnFacts *columns;
} TableAssumptions;

/* Kernels for a GPU. The PTX serves GPUs that are too new for the cubin. */
typedef struct {
    const char *name; /* for the runtime's own kernels, the file that they come from */
    const char *cubin, *ptx;
    size_t cubin_bytes, ptx_bytes; /* the PTX is followed by a NUL */
} GpuCode;

typedef struct {
    const Program *program;
    const TableAssumptions *tables; /* for each of the query's, which the program numbers alike */

    const KernelFunction *kernels[CPU_LEVEL_COUNT]; /* null for a level that has no code */
    GpuCode gpu;                                    /* kernel i is called kernel_<i + 1> */
} CompiledVariant;

typedef struct {
    const char *name; /* without the $ */
    Type type;
} CompiledParameter;

typedef struct ProgramRunner ProgramRunner;

struct tqp_program {
    /* These two stay where they are in every version. */
    uint64_t version;
    const char *name;

    /* An object file refers to tqp_cpu_runner or tqp_cuda_runner, and so has only
     * the one that it needs linked in. */
    const ProgramRunner *runner;
    const CompiledTable *tables;
    int table_count;
    const CompiledParameter *parameters;
    int parameter_count;
    const CompiledVariant *variants;
    int variant_count;

    int gpu_architecture;
    const GpuCode *gpu_library; /* every .cu file of templates/cuda */
    int gpu_library_count;
};
