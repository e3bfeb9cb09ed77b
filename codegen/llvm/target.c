#include "codegen/llvm/target.h"

#include "templates/bitcode.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void start_llvm(void)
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

static void hint_at_targets(Error *error)
{
    char names[128] = "";
    for (CpuTarget target = TARGET_NATIVE; target < TARGET_COUNT; target++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s, ",
                 cpu_target_names[target]);
    error_hint(error, "the targets are %sand GPUs such as sm_90", names);
}

Target *target_create(const char *name, Error *error)
{
    CpuTarget named = cpu_target_named(name);
    if (named == TARGET_COUNT) {
        error_set(error, ERROR_USAGE, NO_SPAN, "there is no target \"%s\"", name);
        hint_at_targets(error);
        return NULL;
    }
    Target *target = calloc(1, sizeof *target);
    if (!target) {
        error_out_of_memory(error, "compiling");
        return NULL;
    }

    start_llvm();
    target->users = 1;
    bool is_x86 = cpu_target_baseline(named) == TARGET_X86_64, is_native = named == TARGET_NATIVE;
    target->triple = is_x86 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
    /* LLVM has a processor for each level of x86-64, under the level's name. */
    target->cpu = is_native ? LLVMGetHostCPUName() : LLVMCreateMessage(is_x86 ? name : "generic");
    target->features = is_native ? LLVMGetHostCPUFeatures() : LLVMCreateMessage("");
    target->level = cpu_target_level(named);
    target->runs_here =
        cpu_target_baseline(named) == TARGET_BASELINE && target->level <= processor_level();
    target->architecture = LLVMGetTargetFromName(is_x86 ? "x86-64" : "aarch64");
    target->templates = is_x86 ? template_bitcode_x86_64() : template_bitcode_aarch64();
    target->has_compress = target->level == CPU_X86_64_V4;
    target->lanes = target->has_compress ? 16 : 8;
    return target;
}

static void free_target(Target *target)
{
    for (int worker = 0; worker < target->compiler_count; worker++)
        for (CpuTier tier = CPU_TIER_CHEAP; tier <= CPU_TIER_OPTIMISED; tier++)
            if (target->compilers[worker].machines[tier])
                LLVMDisposeTargetMachine(target->compilers[worker].machines[tier]);
    free(target->compilers);
    LLVMDisposeMessage(target->cpu);
    LLVMDisposeMessage(target->features);
    free(target);
}

void target_destroy(Target *target)
{
    if (target && --target->users == 0)
        free_target(target);
}

CpuLevel target_level(const Target *target)
{
    return target->level;
}

bool target_runs_here(const Target *target)
{
    return target->runs_here;
}

CacheKey target_key(const Target *target)
{
    unsigned numbers[4] = {target->level};
    LLVMGetVersion(&numbers[1], &numbers[2], &numbers[3]);
    const Text parts[] = {{(const char *)numbers, sizeof numbers},
                          {target->triple, (int64_t)strlen(target->triple)},
                          {target->cpu, (int64_t)strlen(target->cpu)},
                          {target->features, (int64_t)strlen(target->features)}};
    return cache_key(parts, COUNT_OF(parts));
}

bool target_reserve_workers(Target *target, int workers, Error *error)
{
    if (workers <= target->compiler_count)
        return true;
    Compiler *compilers = realloc(target->compilers, (size_t)workers * sizeof *compilers);
    if (!compilers)
        return error_out_of_memory(error, "compiling");
    target->compilers = compilers;
    while (target->compiler_count < workers)
        compilers[target->compiler_count++] = (Compiler){0};
    return true;
}

/* Cheap code is for the architecture's baseline. It has little use for a processor's
 * features, and LLVM is slow to read their list. */
LLVMTargetMachineRef create_machine(const Target *target, CpuTier tier)
{
    bool is_cheap = tier == CPU_TIER_CHEAP;
    return LLVMCreateTargetMachine(target->architecture, target->triple,
                                   is_cheap ? "" : target->cpu, is_cheap ? "" : target->features,
                                   is_cheap ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
}

LLVMTargetMachineRef target_machine(Target *target, int worker, CpuTier tier)
{
    LLVMTargetMachineRef *machine = &target->compilers[worker].machines[tier];
    if (!*machine)
        *machine = create_machine(target, tier);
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
    const char *vectors = TARGET_BASELINE == TARGET_AARCH64 ? "NEON" : levels[host->level];
    free_target(host);

    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    write_format(writer, "%-*s%s, with %s\n%-*s%u.%u.%u\n", label_width, "CPU", cpu, vectors,
                 label_width, "LLVM", major, minor, patch);
}
