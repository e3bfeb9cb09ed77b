/* The cache of compiled code on disk: bytes by key, shared by all of a user's
 * processes. Trouble with it is only ever a miss. Safe to call from any thread. */
#pragma once

#include "support/error.h"

#include <stddef.h>

typedef struct Cache Cache;

/* An entry is kept only if it fits in one of this many equal shares of the limit. */
enum { CACHE_SHARDS = 64 };

typedef struct {
    uint64_t high, low;
} CacheKey;

/* `parts` must hold everything that shapes the bytes to be stored. */
CacheKey cache_key(const Text *parts, size_t count);

/* Opens tqpc/ under XDG_CACHE_HOME or ~/.cache, making it if need be. A `limit` of
 * 0 bytes is the usual one. Returns null, saying why, if there is no folder that
 * only this user can write. The other functions take null as a cache that keeps nothing. */
Cache *cache_open(size_t limit, Error *error);
void cache_close(Cache *cache);

/* Returns the bytes, from malloc and followed by a NUL, or null. */
char *cache_load(const Cache *cache, CacheKey key, size_t *size);
void cache_store(const Cache *cache, CacheKey key, const char *bytes, size_t size);

typedef struct {
    const char *folder; /* lasts as long as the cache */
    size_t entries, bytes, limit;
} CacheUsage;

/* `cache` must not be null. */
CacheUsage cache_usage(const Cache *cache);
