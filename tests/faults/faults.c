#include "tests/faults/faults.h"

#include "runtime/memory.h"
#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic Fault armed;
static _Atomic int64_t chosen, chances;

void fault_arm(Fault fault, int64_t number)
{
    chances = 0;
    chosen = number;
    armed = fault;
}

int64_t fault_disarm(void)
{
    armed = FAULT_NONE;
    return chances;
}

static bool strikes(Fault fault)
{
    if (armed != fault)
        return false;
    int64_t number = chances++;
    return fault == FAULT_POLL || fault == FAULT_EXHAUSTION ? number >= chosen : number == chosen;
}

#define WRAPPER(type, name, ...)                               \
    type wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type wrapped_##name(__VA_ARGS__)

#define ALLOCATOR(type, name, parameters, arguments)                                       \
    WRAPPER(type, name, UNPACK parameters)                                                 \
    {                                                                                      \
        return strikes(FAULT_MEMORY) || strikes(FAULT_EXHAUSTION) ? NULL : name arguments; \
    }
#define UNPACK(...) __VA_ARGS__

/* clang-format off */
ALLOCATOR(void *, malloc, (size_t bytes), (bytes))
ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(void *, realloc, (void *block, size_t bytes), (block, bytes))
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
ALLOCATOR(char *, strdup, (const char *text), (text))
ALLOCATOR(FILE *, open_memstream, (char **text, size_t *length), (text, length))
ALLOCATOR(void *, memory_allocate, (MemoryPool *pool, size_t bytes), (pool, bytes))
ALLOCATOR(void *, memory_allocate_zeroed, (MemoryPool *pool, size_t bytes), (pool, bytes))
ALLOCATOR(void *, memory_allocate_shared, (MemoryPool *pool, size_t bytes), (pool, bytes))
ALLOCATOR(void *, memory_resize, (MemoryPool *pool, void *block, size_t bytes),
          (pool, block, bytes))
/* clang-format on */

WRAPPER(void *, arena_allocate, Arena *arena, size_t count, size_t size)
{
    if (strikes(FAULT_ARENA))
        fail_out_of_memory(arena, "compiling");
    return arena_allocate(arena, count, size);
}

WRAPPER(bool, cancellation_is_due, Cancellation cancellation)
{
    return cancellation.requests && strikes(FAULT_POLL);
}
