/* The hash table of templates/index.h, with a choice of hash functions, and the
 * keys to try it with. This is C that is also CUDA C. */
#pragma once

#include "templates/index.h"

typedef enum { HASH_IDENTITY, HASH_MULTIPLY, HASH_MURMUR, HASH_SHIPPED, HASH_COUNT } Hash;

typedef enum { KEYS_STRIDED, KEYS_RANDOM, KEYS_PACKED } PatternKind;

typedef struct {
    PatternKind kind;
    uint64_t stride;
} Pattern;

/* A build gives up on a search this long, or a bad hash would take hours. */
enum { LONGEST_SEARCH = 4096 };

typedef struct {
    Hash hash;
    Pattern pattern;
    Index index;     /* for its rows and shifts */
    uint64_t *words; /* the buckets, and then the filter */
    uint64_t *keys;

    uint64_t *probes;
    int64_t probe_count;
    int match_percent;
} Trial;

static inline uint64_t trial_buckets(const Trial *trial)
{
    return UINT64_C(1) << (64 - trial->index.bucket_shift);
}

static inline uint64_t trial_table_bytes(const Trial *trial)
{
    return 8 * (trial_buckets(trial) + (UINT64_C(1) << (64 - trial->index.filter_shift)));
}

static inline uint64_t *trial_filter(const Trial *trial)
{
    return trial->words + trial_buckets(trial);
}

static inline uint64_t trial_hash(const Trial *trial, uint64_t key)
{
    int shift = trial->index.bucket_shift;
    switch (trial->hash) {
    /* Buckets go by the top bits, so the low bits of the key are put there too. */
    case HASH_IDENTITY: return key << shift | (key & ((UINT64_C(1) << shift) - 1));
    case HASH_MULTIPLY: return key * UINT64_C(0x9E3779B97F4A7C15);
    case HASH_MURMUR:
        key = (key ^ key >> 33) * UINT64_C(0xFF51AFD7ED558CCD);
        key = (key ^ key >> 33) * UINT64_C(0xC4CEB9FE1A85EC53);
        return key ^ key >> 33;
    default: return hash_integer(key);
    }
}

/* Has nothing in common with the hashes on trial. */
static inline uint64_t scrambled(uint64_t number)
{
    return hash_pair(0, hash_pair(0, number, 1), 2);
}

/* The table holds the keys numbered below its rows. */
static inline uint64_t key_numbered(Pattern pattern, uint64_t number)
{
    switch (pattern.kind) {
    case KEYS_RANDOM: return scrambled(number);
    case KEYS_PACKED: return number / 64 << 32 | number % 64;
    default: return number * pattern.stride;
    }
}

static inline bool probe_matches(const Trial *trial, int64_t probe)
{
    return (int)(scrambled((uint64_t)probe) >> 32 & INT32_MAX) % 100 < trial->match_percent;
}

static inline uint64_t probe_key(const Trial *trial, int64_t probe)
{
    uint64_t rows = (uint64_t)trial->index.rows;
    uint64_t number = (uint32_t)scrambled((uint64_t)probe) % rows;
    return key_numbered(trial->pattern, probe_matches(trial, probe) ? number : rows + number);
}

/* Returns whether the bucket was empty. The CPU builds on one thread. */
static inline bool claim_bucket(uint64_t *bucket, uint64_t contents)
{
    if (*bucket != 0)
        return false;
#ifdef __CUDACC_RTC__
    return atomicCAS((unsigned long long *)bucket, 0ULL, (unsigned long long)contents) == 0;
#else
    *bucket = contents;
    return true;
#endif
}

static inline void set_filter_bits(uint64_t *word, uint64_t bits)
{
#ifdef __CUDACC_RTC__
    atomicOr((unsigned long long *)word, (unsigned long long)bits);
#else
    *word |= bits;
#endif
}

/* Returns how many buckets it tried. */
static inline int insert_row(const Trial *trial, int32_t row)
{
    uint64_t hash = trial_hash(trial, trial->keys[row]), attempts = 0;
    set_filter_bits(&trial_filter(trial)[hash >> trial->index.filter_shift],
                    index_filter_bits(hash));
    while (attempts < LONGEST_SEARCH &&
           !claim_bucket(&trial->words[index_bucket_number(&trial->index, hash, attempts)],
                         index_bucket(hash, row)))
        attempts++;
    return (int)attempts + 1;
}

static inline bool passes_filter(const Trial *trial, uint64_t hash)
{
    return index_filter_passes(trial_filter(trial), trial->index.filter_shift, hash);
}

static inline bool holds_key(const Trial *trial, uint64_t key)
{
    uint64_t hash = trial_hash(trial, key);
    if (!passes_filter(trial, hash))
        return false;
    for (uint64_t attempts = 0;; attempts++) {
        uint64_t bucket = trial->words[index_bucket_number(&trial->index, hash, attempts)];
        if (bucket == 0)
            return false;
        if (index_bucket_may_hold(bucket, hash) && trial->keys[index_bucket_row(bucket)] == key)
            return true;
    }
}

/* What a GPU kernel takes. */
typedef struct {
    Trial trial;
    int32_t *balance; /* rises by the matches expected, and falls by those found */
} TrialLaunch;
