#include "codegen/llvm/target.h"

#include "templates/bitcode.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X86_64 "x86_64-unknown-linux-gnu"
#define AARCH64 "aarch64-unknown-linux-gnu"
#ifdef __aarch64__
#define HOST AARCH64
#else
#define HOST X86_64
#endif

/* `feature` is what a machine of the same architecture needs to run the code. */
static const struct {
    const char *name, *triple, *cpu, *feature;
} known_targets[] = {
    {"native", HOST, NULL, ""},
    {"x86-64", X86_64, "x86-64", ""},
    {"x86-64-v3", X86_64, "x86-64-v3", "+avx2"},
    {"x86-64-v4", X86_64, "x86-64-v4", "+avx512vl"},
    {"aarch64", AARCH64, "generic", ""},
};

static void register_architectures(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

void start_llvm(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_architectures);
}

bool llvm_succeeded(LLVMErrorRef failure, Error *error)
{
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    error_set(error, ERROR_INTERNAL, NO_SPAN, "LLVM failed: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

Target *target_create(const char *name, Error *error)
{
    size_t row = 0;
    while (name && row < COUNT_OF(known_targets) && strcmp(known_targets[row].name, name) != 0)
        row++;
    if (row == COUNT_OF(known_targets)) {
        error_set(error, ERROR_USAGE, NO_SPAN, "there is no target \"%s\"", name);
        error_hint(error, "the targets are native, x86-64, x86-64-v3, x86-64-v4, aarch64, and GPUs "
                          "such as sm_90");
        return NULL;
    }
    Target *target = calloc(1, sizeof *target);
    if (!target) {
        error_set(error, ERROR_MEMORY, NO_SPAN, "out of memory while compiling");
        return NULL;
    }

    start_llvm();
    const char *cpu = known_targets[row].cpu;
    char *host_features = LLVMGetHostCPUFeatures();
    target->triple = known_targets[row].triple;
    target->cpu = cpu ? LLVMCreateMessage(cpu) : LLVMGetHostCPUName();
    target->features = LLVMCreateMessage(cpu ? known_targets[row].feature : host_features);
    target->runs_here =
        strcmp(target->triple, HOST) == 0 && strstr(host_features, known_targets[row].feature);
    LLVMDisposeMessage(host_features);

    bool is_x86 = strcmp(target->triple, X86_64) == 0;
    target->architecture = LLVMGetTargetFromName(is_x86 ? "x86-64" : "aarch64");
    target->templates = is_x86 ? template_bitcode_x86_64() : template_bitcode_aarch64();
    target->has_compress = strstr(target->features, "+avx512vl") != NULL;
    target->lanes = target->has_compress ? 16 : 8;
    return target;
}

void target_destroy(Target *target)
{
    if (!target)
        return;
    for (int worker = 0; worker < target->compiler_count; worker++)
        for (CpuTier tier = CPU_TIER_CHEAP; tier <= CPU_TIER_OPTIMISED; tier++)
            if (target->compilers[worker].machines[tier])
                LLVMDisposeTargetMachine(target->compilers[worker].machines[tier]);
    free(target->compilers);
    LLVMDisposeMessage(target->cpu);
    LLVMDisposeMessage(target->features);
    free(target);
}

CpuLevel target_level(const Target *target)
{
    return target->has_compress                ? CPU_X86_64_V4
           : strstr(target->features, "+avx2") ? CPU_X86_64_V3
                                               : CPU_BASELINE;
}

bool target_runs_here(const Target *target)
{
    return target->runs_here;
}

bool target_reserve_workers(Target *target, int workers, Error *error)
{
    if (workers <= target->compiler_count)
        return true;
    Compiler *compilers = realloc(target->compilers, (size_t)workers * sizeof *compilers);
    if (!compilers)
        return error_set(error, ERROR_MEMORY, NO_SPAN, "out of memory while compiling");
    target->compilers = compilers;
    while (target->compiler_count < workers)
        compilers[target->compiler_count++] = (Compiler){0};
    return true;
}

LLVMTargetMachineRef target_machine(Target *target, int worker, CpuTier tier)
{
    LLVMTargetMachineRef *machine = &target->compilers[worker].machines[tier];
    if (!*machine)
        *machine = LLVMCreateTargetMachine(
            target->architecture, target->triple, target->cpu, target->features,
            tier == CPU_TIER_CHEAP ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault, LLVMRelocPIC,
            LLVMCodeModelSmall);
    return *machine;
}

void cpu_describe(Writer *writer, int label_width)
{
    char cpu[64];
    Target *host = target_create(NULL, writer->arena->error);
    if (!host)
        fail_with_error(writer->arena);
    snprintf(cpu, sizeof cpu, "%s", host->cpu);
    static const char *const levels[CPU_LEVEL_COUNT] = {"SSE2", "AVX2", "AVX-512"};
    const char *vectors = strcmp(HOST, AARCH64) == 0 ? "NEON" : levels[target_level(host)];
    target_destroy(host);

    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    write_format(writer, "%-*s%s, with %s\n%-*s%u.%u.%u\n", label_width, "CPU", cpu, vectors,
                 label_width, "LLVM", major, minor, patch);
}
