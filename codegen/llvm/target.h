#pragma once

#include "codegen/llvm/backend.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

typedef struct {
    LLVMTargetMachineRef machines[2]; /* by tier, made on first use */
} Compiler;

struct Target {
    const char *triple;
    char *cpu, *features; /* LLVM's strings */
    LLVMTargetRef architecture;
    Text templates; /* as bitcode */
    int lanes;      /* rows to a vector */
    CpuLevel level;
    bool has_compress;
    bool runs_here;
    atomic_int users; /* its creator, and the errands that read the fields above */

    Compiler *compilers; /* one per worker */
    int compiler_count;
};

/* The caller disposes of it. */
LLVMTargetMachineRef create_machine(const Target *target, CpuTier tier);
/* The worker's own, which the target keeps. */
LLVMTargetMachineRef target_machine(Target *target, int worker, CpuTier tier);
/* Consumes `failure`, and reports it if there is one. Returns whether there was none. */
bool llvm_succeeded(LLVMErrorRef failure, Error *error);
