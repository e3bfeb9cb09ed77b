/* Work that cannot be interrupted, such as LLVM's and NVRTC's. It runs on a thread of its own
 * while the caller waits, so that a caller who is cancelled can walk away from it. */
#pragma once

#include "runtime/resources.h"

/* The context must own all that the work touches, since the connection may be gone before it. */
typedef struct {
    void (*work)(void *context);
    void (*discard)(void *context); /* frees it, whether or not the work was done */
    void *context;
    size_t bytes; /* about what the work will allocate, which counts as a compiler's memory */
} Errand;

/* Returns true once the work is done, and the context is still the caller's. Otherwise, for want
 * of memory or on being cancelled, it fills `error` and sees to it that the context is discarded.
 */
bool errand_run(Errand errand, const Resources *resources, Error *error);
