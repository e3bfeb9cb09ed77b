/* What the sorting kernels share. */
#pragma once

#include "templates/cuda/scan.cuh"
#include "templates/cuda/sort.h"

inline Item item_at(const Items &source, int64_t place)
{
    return source.items ? source.items[place] : (Item)place;
}

/* How many first bytes two texts share, up to a `limit` that neither is shorter than. */
inline int64_t shared_bytes(const char *left, const char *right, int64_t limit)
{
    int64_t offset = 0;
    for (; offset < limit; offset += 8) {
        uint64_t differing = bytes_word(left + offset) ^ bytes_word(right + offset);
        if (differing) {
            offset += bits_trailing_zeros(differing) / 8;
            break;
        }
    }
    return min(offset, limit);
}
