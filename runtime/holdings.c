#include "runtime/holdings.h"

#include <stdint.h>

void *hold(Holdings *holdings, void *block)
{
    if (!block)
        return NULL;
    if (holdings->count == holdings->capacity) {
        size_t capacity = 2 * holdings->capacity + 32;
        void **blocks = memory_resize(holdings->pool, holdings->blocks, capacity * sizeof *blocks);
        if (!blocks) {
            memory_free(holdings->pool, block);
            return NULL;
        }
        holdings->blocks = blocks;
        holdings->capacity = capacity;
    }
    holdings->blocks[holdings->count++] = block;
    return block;
}

/* A product that overflows is past every pool's limit. */
static size_t total_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *hold_new(Holdings *holdings, size_t count, size_t size)
{
    return hold(holdings, memory_allocate(holdings->pool, total_bytes(count, size)));
}

void *hold_zeroed(Holdings *holdings, size_t count, size_t size)
{
    return hold(holdings, memory_allocate_zeroed(holdings->pool, total_bytes(count, size)));
}

bool holds(const Holdings *holdings, const void *block)
{
    for (size_t index = 0; index < holdings->count; index++)
        if (holdings->blocks[index] == block)
            return true;
    return false;
}

void holdings_release_after(Holdings *holdings, size_t count)
{
    while (holdings->count > count)
        memory_free(holdings->pool, holdings->blocks[--holdings->count]);
}

void holdings_release(Holdings *holdings)
{
    holdings_release_after(holdings, 0);
    memory_free(holdings->pool, holdings->blocks);
    *holdings = (Holdings){.pool = holdings->pool};
}
