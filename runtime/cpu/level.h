/* The instruction sets that CPU code is made for, and which of them this processor has.
 * Generated kernels and the runtime's own vector loops are both chosen by them. */
#pragma once

#include <stdbool.h>

/* Each needs all that those before it need. Other architectures have only the first. */
typedef enum { CPU_BASELINE, CPU_X86_64_V3, CPU_X86_64_V4, CPU_LEVEL_COUNT } CpuLevel;

/* What a user can name. The x86-64 targets are in the order of their levels. */
typedef enum {
    TARGET_NATIVE,
    TARGET_X86_64,
    TARGET_X86_64_V3,
    TARGET_X86_64_V4,
    TARGET_AARCH64,
    TARGET_COUNT,
} CpuTarget;

/* The baseline of the architecture that this code is built for. */
#ifdef __x86_64__
#define TARGET_BASELINE TARGET_X86_64
#else
#define TARGET_BASELINE TARGET_AARCH64
#endif

extern const char *const cpu_target_names[TARGET_COUNT];

/* Null is TARGET_NATIVE. Returns TARGET_COUNT for an unknown name. */
CpuTarget cpu_target_named(const char *name);
CpuLevel cpu_target_level(CpuTarget target);
/* The baseline of the target's architecture. */
CpuTarget cpu_target_baseline(CpuTarget target);

CpuLevel processor_level(void);
/* The name of a level of this processor's architecture. */
const char *processor_level_name(CpuLevel level);
