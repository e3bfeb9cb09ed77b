/* Runs a grid: one block at a time, in a shuffled order, with a fibre for each thread.
 *
 * A thread that waits hands over to one of those most recently woken, so one warp tends to race
 * far ahead of the others, which shows a missing barrier. A thread that yields hands over to any
 * other, which shows a faulty protocol. */

#include "tests/stand_in/driver/kernel.h"
#include "tests/stand_in/driver/fibre.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Each stack lies above a guard, which is a whole number of pages of any size. */
enum { GUARD_BYTES = 64 << 10 };

StandInPlace stand_in_place;
Block block;

static struct {
    void *host; /* the fibre of the thread that called the driver */
    CUresult result;
    Thread *ready[MOST_BLOCK_THREADS]; /* without the one that is running */
    unsigned ready_count;
} scheduler;

/* Visits the numbers below `count`: a step that is a prime above any count reaches them all. */
typedef struct {
    uint64_t start, step, count;
} Shuffle;

static Shuffle shuffle(unsigned count)
{
    static const uint32_t primes[] = {2147483659U, 2654435761U, 3266489917U, 4294967291U};
    uint32_t start = random_below(count);
    return (Shuffle){start, primes[random_below(sizeof primes / sizeof *primes)], count};
}

static unsigned shuffled(Shuffle order, unsigned position)
{
    return (unsigned)((order.start + order.step * position) % order.count);
}

static _Noreturn void return_to_host(CUresult result)
{
    scheduler.result = result;
    fibre_switch(&block.running->fibre, scheduler.host);
    __builtin_unreachable();
}

void kernel_fail(CUresult result, const char *format, ...)
{
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return_to_host(complain(result, "kernel %s, block %u, thread %u: %s", block.grid->name,
                            stand_in_place.block.x, block.running->index, what));
}

/* Switches to one of the last `choices` threads that are ready. */
static void run_one_of(unsigned choices, void **from)
{
    Thread **chosen = &scheduler.ready[scheduler.ready_count - 1 - random_below(choices)];
    Thread *previous = block.running;
    block.running = *chosen;
    *chosen = scheduler.ready[--scheduler.ready_count];
    stand_in_place.thread.x = block.running->index;
    if (block.running != previous)
        fibre_switch(from, block.running->fibre);
}

static void thread_wake(Thread *thread)
{
    thread->state = THREAD_READY;
    scheduler.ready[scheduler.ready_count++] = thread;
}

void wake_warps(Thread *threads, unsigned warp_count)
{
    Shuffle warps = shuffle(warp_count);
    for (unsigned position = 0; position < warp_count; position++) {
        Thread *lanes = &threads[(size_t)shuffled(warps, position) * WARP_LANES];
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            thread_wake(&lanes[lane]);
    }
}

void thread_yield(void)
{
    thread_wake(block.running);
    run_one_of(scheduler.ready_count, &block.running->fibre);
}

static bool wait_together(const Thread *one, const Thread *other)
{
    return other->state == THREAD_WAITING && other->kind == one->kind;
}

/* Names a thread for which `waiting` waits in vain. */
static _Noreturn void report_deadlock(const Thread *waiting)
{
    bool for_block = waiting->kind >= STAND_IN_SYNCTHREADS;
    const Thread *absent = &block.threads[for_block ? 0 : waiting->index & -WARP_LANES];
    while (wait_together(waiting, absent))
        absent++;
    char doing[64] = "has returned";
    if (absent->state == THREAD_WAITING)
        snprintf(doing, sizeof doing, "waits at %s on line %d", collective_name(absent->kind),
                 absent->line);
    block.running = &block.threads[waiting->index];
    kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "deadlock: it waits at %s on line %d, but thread %u %s",
                collective_name(waiting->kind), waiting->line, absent->index, doing);
}

void run_another(void)
{
    if (scheduler.ready_count > 0) {
        unsigned choices = scheduler.ready_count < WARP_LANES ? scheduler.ready_count : WARP_LANES;
        run_one_of(choices, &block.running->fibre);
        return;
    }
    for (unsigned index = 0; index < block.grid->threads; index++)
        if (block.threads[index].state == THREAD_WAITING)
            report_deadlock(&block.threads[index]);
    return_to_host(CUDA_SUCCESS);
}

static void run_thread(void)
{
    block.grid->kernel->run(block.grid->parameter);
    block.running->state = THREAD_FINISHED;
    run_another();
}

/* Stacks are made on first use and then kept. */
static bool make_stack(Thread *thread)
{
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
        return false;
    thread->stack = guard + GUARD_BYTES;
    return true;
}

static CUresult run_block(const Grid *grid)
{
    const StandInImage *image = grid->image;
    write_garbage(image->shared, (size_t)(image->end - image->shared));
    memset(block.arrived_in_warp, 0, sizeof block.arrived_in_warp);
    block.arrived_in_block = block.idleness = scheduler.ready_count = 0;
    block.running = NULL;
    for (unsigned index = 0; index < grid->threads; index++) {
        Thread *thread = &block.threads[index];
        if (!thread->stack && !make_stack(thread))
            return complain(CUDA_ERROR_OUT_OF_MEMORY, "there is no room for a thread's stack");
        thread->index = index;
        /* Staggering the stacks keeps them from competing for the same sets of the cache. */
        size_t stagger = (size_t)index * 320 % (32 << 10);
        thread->fibre = fibre_create(thread->stack + STACK_BYTES - stagger, run_thread);
    }
    wake_warps(block.threads, grid->threads / WARP_LANES);
    run_one_of(WARP_LANES, &scheduler.host);
    return scheduler.result;
}

CUresult run_grid(const Grid *grid)
{
    block.grid = grid;
    stand_in_place.threads.x = grid->threads;
    stand_in_place.blocks.x = grid->blocks;
    forget_accesses();
    Shuffle blocks = shuffle(grid->blocks);
    for (unsigned position = 0; position < grid->blocks; position++) {
        stand_in_place.block.x = shuffled(blocks, position);
        TRY(run_block(grid));
    }
    return CUDA_SUCCESS;
}
