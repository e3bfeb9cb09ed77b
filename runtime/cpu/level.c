#include "runtime/cpu/level.h"

#include <string.h>

const char *const cpu_target_names[TARGET_COUNT] = {
    [TARGET_NATIVE] = "native",       [TARGET_X86_64] = "x86-64",
    [TARGET_X86_64_V3] = "x86-64-v3", [TARGET_X86_64_V4] = "x86-64-v4",
    [TARGET_AARCH64] = "aarch64",
};

CpuTarget cpu_target_named(const char *name)
{
    CpuTarget target = TARGET_NATIVE;
    while (name && target < TARGET_COUNT && strcmp(cpu_target_names[target], name) != 0)
        target++;
    return target;
}

CpuLevel cpu_target_level(CpuTarget target)
{
    return target == TARGET_NATIVE ? processor_level()
                                   : (CpuLevel)(target - cpu_target_baseline(target));
}

CpuTarget cpu_target_baseline(CpuTarget target)
{
    if (target == TARGET_NATIVE)
        return TARGET_BASELINE;
    return target == TARGET_AARCH64 ? TARGET_AARCH64 : TARGET_X86_64;
}

/* These tests fail too for registers that the operating system does not save. */
CpuLevel processor_level(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("f16c") || !__builtin_cpu_supports("lzcnt") ||
        !__builtin_cpu_supports("movbe"))
        return CPU_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return CPU_X86_64_V3;
    return CPU_X86_64_V4;
#else
    return CPU_BASELINE;
#endif
}

const char *processor_level_name(CpuLevel level)
{
    return cpu_target_names[TARGET_BASELINE + level];
}
