/* LLVM modules, as the JIT and object files both make them. */
#pragma once

#include "codegen/llvm/target.h"

#include <llvm-c/Core.h>

#define FOR_EACH_FUNCTION(function, module)                              \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))

LLVMContextRef create_context(void);
LLVMModuleRef create_module(LLVMContextRef context, const char *name, LLVMTargetMachineRef machine);

/* A module that is yet to be handed to LLVM. It refers to nothing in an arena. */
typedef struct {
    LLVMContextRef context; /* which owns the module */
    LLVMModuleRef module;
    LLVMValueRef kernel; /* null if the module's kernels are complete */
    Target *target;
    int worker;
    CpuTier tier;
    size_t size; /* in instructions of our own, and their operands */
} Draft;

Draft draft_kernel(LLVMContextRef context, const CpuKernel *kernel, const char *symbol,
                   Target *target, int worker, CpuTier tier);
/* Verifies the kernel and optimises it for its tier. Then writes the module, if `code` is given. */
bool complete_draft(const Draft *draft, LLVMTargetMachineRef machine, OutputKind output, Code *code,
                    Error *error);
/* The same, within the memory limit, and only until it is cancelled. After writing or failing,
 * it may have disposed of the draft's context, which is then null. */
bool finish_draft(Draft *draft, OutputKind output, Code *code, const Resources *resources,
                  Error *error);
