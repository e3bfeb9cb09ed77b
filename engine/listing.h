/* The optimised CPU code of a program's kernels, as text for `explain`. */
#pragma once

#include "codegen/llvm/backend.h"

/* `target` is null for this machine. Runs inside `arena_try`. */
const char *list_cpu_code(Arena *arena, const Description *description, const char *target,
                          OutputKind output, const Resources *resources);
