/* Blocks of the pool that are freed together. Work that fails half-way need
 * not undo anything: whoever owns the holdings releases them. One thread uses
 * them at a time. */
#pragma once

#include "runtime/memory.h"

typedef struct {
    MemoryPool *pool;
    void **blocks;
    size_t count, capacity;
} Holdings;

/* Takes over a block, which may be null. Returns it, or frees it and returns null. */
void *hold(Holdings *holdings, void *block);
void *hold_new(Holdings *holdings, size_t count, size_t size);
void *hold_zeroed(Holdings *holdings, size_t count, size_t size);
bool holds(const Holdings *holdings, const void *block);
/* Frees all but the first `count` blocks. */
void holdings_release_after(Holdings *holdings, size_t count);
/* Leaves the holdings empty and ready. */
void holdings_release(Holdings *holdings);
