/* A wavelet matrix finds the nth of any run of rows, in an order of its own, with one
 * step for each bit of a row's number. It is the tree of TREE_RANKS.
 *
 * Each row has a rank in that order. The first level holds the top bit of each. The rows
 * then move stably, those with a clear bit ahead of the others, and the next level holds
 * their next bit. A run thus splits into two runs one level down, and counting the bits
 * before its ends says where they are, and in which of them the nth row lies. */
#pragma once

#include "templates/primitives.h"

typedef struct {
    int64_t rows;
    int levels;
    const int32_t *order; /* the row of each rank */
    /* Each level has `wavelet_words` of these, and then one more. */
    uint64_t *bits;
    int64_t *ones; /* before each word, and then in all */
} Wavelet;

static inline int64_t wavelet_words(const Wavelet *wavelet)
{
    return wavelet->rows / 64 + 1;
}

static inline int64_t wavelet_level_start(const Wavelet *wavelet, int level)
{
    return level * (wavelet_words(wavelet) + 1);
}

/* Without its arrays, which each take `wavelet_level_start` of `levels` words. */
static inline Wavelet wavelet_over(const int32_t *order, int64_t rows)
{
    Wavelet wavelet = {rows, rows > 1 ? 64 - bits_leading_zeros((uint64_t)rows - 1) : 0, order, 0,
                       0};
    return wavelet;
}

static inline int64_t wavelet_ones_before(const Wavelet *wavelet, int level, int64_t place)
{
    int64_t word = wavelet_level_start(wavelet, level) + place / 64;
    return wavelet->ones[word] +
           bits_count(wavelet->bits[word] & ((UINT64_C(1) << place % 64) - 1));
}

static inline int64_t wavelet_zeros(const Wavelet *wavelet, int level)
{
    return wavelet->rows - wavelet->ones[wavelet_level_start(wavelet, level + 1) - 1];
}

/* A level is built in three steps: gather each word, sum `ones`, and move each word's rows. */
typedef struct {
    Wavelet wavelet;
    int level;
    int32_t *ranks, *moved; /* of the rows, as this level and the next have them */
} WaveletJob;

/* Comes first, for each rank. */
static inline void wavelet_give_rank(const WaveletJob *job, int64_t rank)
{
    job->ranks[job->wavelet.order[rank]] = (int32_t)rank;
}

static inline int wavelet_word_rows(const Wavelet *wavelet, int64_t word)
{
    int64_t left = wavelet->rows - 64 * word;
    return left < 64 ? (int)left : 64;
}

static inline void wavelet_gather_word(const WaveletJob *job, int64_t word)
{
    const Wavelet *wavelet = &job->wavelet;
    int shift = wavelet->levels - 1 - job->level;
    uint64_t bits = 0;
    for (int bit = 0, rows = wavelet_word_rows(wavelet, word); bit < rows; bit++)
        bits |= (uint64_t)(job->ranks[64 * word + bit] >> shift & 1) << bit;
    wavelet->bits[wavelet_level_start(wavelet, job->level) + word] = bits;
    wavelet->ones[wavelet_level_start(wavelet, job->level) + word] = bits_count(bits);
}

static inline void wavelet_move_word(const WaveletJob *job, int64_t word)
{
    const Wavelet *wavelet = &job->wavelet;
    uint64_t bits = wavelet->bits[wavelet_level_start(wavelet, job->level) + word];
    int64_t ones = wavelet_ones_before(wavelet, job->level, 64 * word);
    int64_t next_clear = 64 * word - ones, next_set = wavelet_zeros(wavelet, job->level) + ones;
    for (int bit = 0, rows = wavelet_word_rows(wavelet, word); bit < rows; bit++) {
        int64_t is_set = (int64_t)(bits >> bit & 1);
        job->moved[is_set ? next_set : next_clear] = job->ranks[64 * word + bit];
        next_set += is_set;
        next_clear += 1 - is_set;
    }
}

static inline void wavelet_next_level(WaveletJob *job)
{
    int32_t *ranks = job->moved;
    job->moved = job->ranks;
    job->ranks = ranks;
    job->level++;
}
