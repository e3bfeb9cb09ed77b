/* Runs of huge pages: mapped from the system, and kept when their user is done. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Starts on a huge page. Neighbours join only if they were cut from the same
 * mapping, because the kernel will not move a range that spans two. */
typedef struct {
    char *start;
    size_t length;
    uint64_t mapping;
} Extent;

typedef struct KeptExtent KeptExtent;

/* Safe to use from any thread. Lengths are whole huge pages, except after `pages_cut`. */
typedef struct {
    pthread_mutex_t lock;
    KeptExtent *kept;
    Extent reserved; /* addresses without pages, from whose front new ones are cut */
    atomic_size_t kept_bytes;
    _Atomic uint64_t mappings;
} Pages;

/* Gives new pages, after those that are kept just before them. Sets `zeroed` if all are new. */
bool pages_map(Pages *pages, size_t length, Extent *extent, bool *zeroed);
/* Lengthens an extent with zeroed pages. It may move, but nothing is copied. */
bool pages_remap(Pages *pages, size_t length, Extent *extent);
/* Unmaps what lies beyond `length`, to the nearest small page. */
void pages_cut(Extent *extent, size_t length);

void pages_keep(Pages *pages, Extent extent);
/* Cuts from the smallest kept extent that is long enough. */
bool pages_reuse(Pages *pages, size_t length, Extent *extent);
/* Lengthens an extent in place, if the pages that follow it are kept. */
bool pages_extend(Pages *pages, size_t length, Extent *extent);
/* Unmaps all that is kept or reserved. */
void pages_trim(Pages *pages);
