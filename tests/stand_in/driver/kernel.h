/* The kernel that is running, as the scheduler, the collectives and the access checks see it. */
#pragma once

#include "tests/stand_in/driver/driver.h"

enum { STACK_BYTES = 256 << 10 };

typedef struct {
    void *fibre;
    char *stack;
    unsigned index;
    enum { THREAD_READY, THREAD_WAITING, THREAD_FINISHED } state;
    /* The collective at which it waits. The last thread to arrive replaces `value`. */
    StandInCollective kind;
    int line;
    unsigned operand;
    uint64_t value;
} Thread;

typedef struct {
    const Grid *grid;
    Thread *running;
    Thread threads[MOST_BLOCK_THREADS];
    unsigned arrived_in_warp[MOST_BLOCK_THREADS / WARP_LANES], arrived_in_block;
    /* How much has been done since memory last changed. */
    uint32_t idleness;
} Block;

extern Block block;

/* kernel.c */

/* Lets any thread that is ready run next. */
void thread_yield(void);
/* Returns when the running thread has been woken and its turn has come. */
void run_another(void);
void wake_warps(Thread *threads, unsigned warp_count);
/* Explains what the running thread did wrong, and abandons the kernel. */
__attribute__((format(printf, 2, 3))) _Noreturn void kernel_fail(CUresult result,
                                                                 const char *format, ...);

/* collective.c */

const char *collective_name(StandInCollective kind);

/* access.c */

/* Drops what earlier kernels learned about which memory they may use. */
void forget_accesses(void);
