/* Kept extents form a list whose nodes lie in the extents themselves. It stays
 * short, since each is megabytes long and neighbours join. Splitting and
 * joining let a warm query reuse pages whatever sizes the last one asked for.
 * New pages follow one another in a reserved range, so that they can join too. */

#include "runtime/memory_pages.h"

#include "support/arena.h"
#include "support/poison.h"

#include <sys/mman.h>
#include <unistd.h>

static const size_t least_reserved_bytes = (size_t)2 << 30;

struct KeptExtent {
    Extent extent;
    KeptExtent *next;
};

static void unmap(char *start, size_t length)
{
    UNPOISON(start, length);
    if (length > 0)
        munmap(start, length);
}

static bool reserve(Pages *pages, size_t length, Extent *extent)
{
    char *loose =
        mmap(NULL, length + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (loose == MAP_FAILED)
        return false;
    size_t lead = -(uintptr_t)loose % HUGE_PAGE_BYTES;
    unmap(loose, lead);
    unmap(loose + lead + length, HUGE_PAGE_BYTES - lead);
    madvise(loose + lead, length, MADV_HUGEPAGE);
    *extent = (Extent){loose + lead, length, atomic_fetch_add(&pages->mappings, 1)};
    return true;
}

/* The kernel is told where to move the pages: if it chose an unaligned address
 * it would have to split them. */
bool pages_remap(Pages *pages, size_t length, Extent *extent)
{
    Extent target;
    if (!reserve(pages, length, &target))
        return false;
    UNPOISON(extent->start, extent->length);
    if (mremap(extent->start, extent->length, length, MREMAP_MAYMOVE | MREMAP_FIXED,
               target.start) == MAP_FAILED) {
        unmap(target.start, target.length);
        return false;
    }
    *extent = target;
    return true;
}

void pages_cut(Extent *extent, size_t length)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    length = (length + page - 1) / page * page;
    unmap(extent->start + length, extent->length - length);
    extent->length = length;
}

static bool precedes(Extent first, Extent second)
{
    return first.mapping == second.mapping && first.start + first.length == second.start;
}

static void link_extent(Pages *pages, Extent extent)
{
    KeptExtent *node = (KeptExtent *)extent.start;
    UNPOISON(node, sizeof *node);
    *node = (KeptExtent){extent, pages->kept};
    pages->kept = node;
    pages->kept_bytes += extent.length;
}

static Extent unlink_extent(Pages *pages, KeptExtent **link)
{
    KeptExtent *node = *link;
    Extent extent = node->extent;
    *link = node->next;
    pages->kept_bytes -= extent.length;
    POISON(node, sizeof *node);
    return extent;
}

static Extent take_front(Pages *pages, KeptExtent **link, size_t length)
{
    Extent whole = unlink_extent(pages, link);
    if (whole.length > length)
        link_extent(pages, (Extent){whole.start + length, whole.length - length, whole.mapping});
    return (Extent){whole.start, length, whole.mapping};
}

static void drop_reserved(Pages *pages)
{
    if (pages->reserved.length > 0)
        munmap(pages->reserved.start, pages->reserved.length);
    pages->reserved = (Extent){0};
}

static bool cut_new_pages(Pages *pages, size_t length, Extent *extent, bool *zeroed)
{
    Extent *reserved = &pages->reserved;
    if (reserved->length < length) {
        drop_reserved(pages);
        /* A process may be short of addresses, and not of memory. */
        if (!reserve(pages, MAX(2 * length, least_reserved_bytes), reserved) &&
            !reserve(pages, length, reserved))
            return false;
    }
    KeptExtent **link = &pages->kept;
    while (*link && !precedes((*link)->extent, *reserved))
        link = &(*link)->next;
    size_t reused = *link ? MIN((*link)->extent.length, length) : 0, added = length - reused;
    if (mprotect(reserved->start, added, PROT_READ | PROT_WRITE) != 0)
        return false;
    char *start = *link ? take_front(pages, link, reused).start : reserved->start;
    *extent = (Extent){start, length, reserved->mapping};
    *zeroed = reused == 0;
    reserved->start += added;
    reserved->length -= added;
    return true;
}

bool pages_map(Pages *pages, size_t length, Extent *extent, bool *zeroed)
{
    pthread_mutex_lock(&pages->lock);
    bool mapped = cut_new_pages(pages, length, extent, zeroed);
    pthread_mutex_unlock(&pages->lock);
    return mapped;
}

void pages_keep(Pages *pages, Extent extent)
{
    pages_cut(&extent, extent.length / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES);
    if (extent.length == 0)
        return;
    POISON(extent.start, extent.length);
    pthread_mutex_lock(&pages->lock);
    for (KeptExtent **link = &pages->kept; *link;) {
        Extent other = (*link)->extent;
        if (precedes(other, extent) || precedes(extent, other)) {
            extent.start = other.start < extent.start ? other.start : extent.start;
            extent.length += unlink_extent(pages, link).length;
        } else {
            link = &(*link)->next;
        }
    }
    link_extent(pages, extent);
    pthread_mutex_unlock(&pages->lock);
}

bool pages_reuse(Pages *pages, size_t length, Extent *extent)
{
    pthread_mutex_lock(&pages->lock);
    KeptExtent **best = NULL;
    for (KeptExtent **link = &pages->kept; *link; link = &(*link)->next) {
        size_t available = (*link)->extent.length;
        if (available >= length && (!best || available < (*best)->extent.length))
            best = link;
    }
    if (best)
        *extent = take_front(pages, best, length);
    pthread_mutex_unlock(&pages->lock);
    return best != NULL;
}

bool pages_extend(Pages *pages, size_t length, Extent *extent)
{
    size_t missing = length - extent->length;
    pthread_mutex_lock(&pages->lock);
    KeptExtent **link = &pages->kept;
    while (*link && !precedes(*extent, (*link)->extent))
        link = &(*link)->next;
    bool extended = *link && (*link)->extent.length >= missing;
    if (extended)
        extent->length += take_front(pages, link, missing).length;
    pthread_mutex_unlock(&pages->lock);
    return extended;
}

void pages_trim(Pages *pages)
{
    pthread_mutex_lock(&pages->lock);
    while (pages->kept) {
        Extent extent = unlink_extent(pages, &pages->kept);
        unmap(extent.start, extent.length);
    }
    drop_reserved(pages);
    pthread_mutex_unlock(&pages->lock);
}
