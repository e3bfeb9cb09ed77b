/* Makes one of the library's allocations fail, or one of its polls find a cancellation.
 *
 * cmake/faults.cmake links our own layers into one object, with these calls wrapped. Those of
 * LLVM, Arrow and PCRE2 are left alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FAULT_NONE,
    FAULT_MEMORY,     /* from the C library or the pool */
    FAULT_EXHAUSTION, /* the same, and all that follow */
    FAULT_ARENA,      /* any of which might be the one that needs a new block */
    FAULT_POLL,       /* it and all that follow */
} Fault;

/* Counts the chances for a fault from now on, and takes the one with this number, from 0. */
void fault_arm(Fault fault, int64_t number);
/* Returns how many chances there were. */
int64_t fault_disarm(void);
