/* The keys under which compiled kernels are cached. */
#pragma once

#include "codegen/describe.h"

typedef struct {
    uint64_t words[2];
} Fingerprint;

Fingerprint fingerprint_of(const char *bytes, size_t size);
/* Kernels with the same fingerprint have the same CPU code. Names play no part. */
Fingerprint kernel_fingerprint(Arena *arena, const Kernel *kernel);
