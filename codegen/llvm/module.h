/* LLVM modules, as the JIT and object files both make them. */
#pragma once

#include "codegen/llvm/target.h"

#include <llvm-c/Core.h>

#define FOR_EACH_FUNCTION(function, module)                              \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))

LLVMContextRef create_context(void);
LLVMModuleRef create_module(LLVMContextRef context, const char *name, LLVMTargetMachineRef machine);
/* A module with the kernel, optimised as the tier says, or null on failure. */
LLVMModuleRef build_kernel_module(LLVMContextRef context, const CpuKernel *kernel,
                                  const char *symbol, Target *target, int worker, CpuTier tier,
                                  Error *error);
bool write_module(LLVMModuleRef module, LLVMTargetMachineRef machine, OutputKind output, Code *code,
                  Error *error);
