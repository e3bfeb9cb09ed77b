/* A processor keeps several times more prefetches in flight than loads. So a
 * block's random accesses to a large array are first announced, all at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* About as much of the last level of cache as a query can count on. */
enum { SHARED_CACHE_BYTES = 8 << 20 };
enum { NEAREST_CACHE_BYTES = 32 << 10 };

/* How far ahead of a vector loop its array is prefetched. */
enum { STREAM_LEAD_BYTES = 4096 };

static inline bool is_worth_prefetching(size_t array_bytes)
{
    return array_bytes > (2 << 20);
}

/* Without the empty statement, gcc deletes any call of a function that only prefetches. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* A read of this many bytes, as of a short text or a vector, often reaches a second line. */
enum { SHORT_READ_BYTES = 32 };

static inline void prefetch_short_read(const void *address)
{
    prefetch(address);
    prefetch((const char *)address + SHORT_READ_BYTES - 1);
}

/* Takes any numbers, since a prefetch never faults. */
static inline void prefetch_elements(const void *array, size_t length, size_t size,
                                     const int32_t *numbers, int32_t count)
{
    if (!is_worth_prefetching(length * size))
        return;
#pragma GCC unroll 4
    for (int32_t item = 0; item < count; item++)
        prefetch((const char *)array + numbers[item] * (ptrdiff_t)size);
}
