/* An array is known by its address, which is safe because every entry watches
 * its table. The driver pins whole pages and refuses to pin one twice, so only
 * an array with pages of its own is pinned where it lies. The others are small,
 * and are copied. */

#include "runtime/cuda/residency.h"

#include "runtime/cuda/driver.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { KEPT_ON_DEVICE, KEPT_PINNED_IN_PLACE, KEPT_PINNED_COPY } KeptKind;

struct Kept {
    TableWatch watch;
    Residency *residency;
    Kept *next;
    KeptKind kind;
    Device *device;
    TableBytes bytes;
    char *memory; /* the block, or the first pinned page */
    uint64_t query;
};

static size_t size_of(TableBytes bytes)
{
    return bytes.end - bytes.begin;
}

static void unlink_kept(Residency *residency, Kept *kept)
{
    Kept **link = &residency->kept;
    while (*link != kept)
        link = &(*link)->next;
    *link = kept->next;
}

static void link_as_newest(Kept *kept)
{
    kept->query = kept->residency->query;
    kept->next = kept->residency->kept;
    kept->residency->kept = kept;
}

/* No query ends with work still queued, so nothing is reading pinned memory. */
static void discard(Residency *residency, Kept *kept)
{
    table_end_watch(&kept->watch);
    unlink_kept(residency, kept);
    GpuContext *callers = device_save_context(kept->device);
    if (kept->kind == KEPT_ON_DEVICE)
        device_free(kept->device, kept->memory);
    else if (kept->kind == KEPT_PINNED_IN_PLACE)
        device_driver(kept->device)->host_unregister(kept->memory);
    else
        device_driver(kept->device)->host_free(kept->memory);
    device_restore_context(kept->device, callers);
    free(kept);
}

static void forget(TableWatch *watch)
{
    Kept *kept = (Kept *)watch;
    discard(kept->residency, kept);
}

static bool obtain_memory(Kept *kept)
{
    Device *device = kept->device;
    const char *array = kept->bytes.array;
    size_t size = size_of(kept->bytes);
    if (kept->kind == KEPT_ON_DEVICE)
        return (kept->memory = device_allocate(device, size));
    if (kept->kind == KEPT_PINNED_COPY)
        return DEVICE_CALL(device, host_allocate, (void **)&kept->memory, size + OVERREAD_BYTES,
                           HOST_PORTABLE | HOST_MAPPED);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = (uintptr_t)array % page;
    kept->memory = (char *)array - lead;
    return DEVICE_CALL(device, host_register, kept->memory,
                       (lead + size + OVERREAD_BYTES + page - 1) / page * page,
                       HOST_PORTABLE | HOST_MAPPED);
}

static Kept *keep(Residency *residency, KeptKind kind, Device *device, TableBytes bytes)
{
    Kept *kept = malloc(sizeof *kept);
    if (!kept) {
        device_fail(device, &(Error){ERROR_MEMORY, .message = "out of memory reading a table"});
        return NULL;
    }
    *kept = (Kept){{.forget = forget}, residency, .kind = kind, .device = device, .bytes = bytes};
    if (!obtain_memory(kept)) {
        free(kept);
        return NULL;
    }
    table_watch(bytes.table, &kept->watch);
    link_as_newest(kept);
    return kept;
}

static bool is_on(const Kept *kept, const Device *device)
{
    return kept->kind == KEPT_ON_DEVICE && kept->device == device;
}

static bool is_held(const Kept *kept)
{
    return kept->query == kept->residency->query;
}

char *residency_find(Residency *residency, Device *device, TableBytes wanted, size_t allowance)
{
    size_t held = residency_held(residency, device);
    for (Kept *kept = residency->kept; kept; kept = kept->next) {
        TableBytes has = kept->bytes;
        if (is_on(kept, device) && has.array == wanted.array && has.begin <= wanted.begin &&
            wanted.end <= has.end && (is_held(kept) || held + size_of(has) <= allowance)) {
            unlink_kept(residency, kept);
            link_as_newest(kept);
            return kept->memory - has.begin;
        }
    }
    return NULL;
}

char *residency_upload(Residency *residency, Device *device, TableBytes wanted)
{
    Kept *kept = keep(residency, KEPT_ON_DEVICE, device, wanted);
    if (!kept)
        return NULL;
    device_upload(device, kept->memory, wanted.array + wanted.begin, size_of(wanted));
    if (!device_has_failed(device))
        return kept->memory - wanted.begin;
    discard(residency, kept);
    return NULL;
}

char *residency_pin(Residency *residency, Device *device, TableBytes whole)
{
    bool in_place = memory_has_own_pages(whole.array);
    Kept *kept = residency->kept;
    while (kept && (kept->kind == KEPT_ON_DEVICE || kept->bytes.array != whole.array))
        kept = kept->next;
    if (!kept) {
        kept = keep(residency, in_place ? KEPT_PINNED_IN_PLACE : KEPT_PINNED_COPY, device, whole);
        if (!kept)
            return NULL;
        if (!in_place)
            memcpy(kept->memory, whole.array, size_of(whole));
    }
    return in_place ? (char *)whole.array : kept->memory;
}

static size_t total_bytes(const Residency *residency, const Device *device, bool held)
{
    size_t bytes = 0;
    for (const Kept *kept = residency->kept; kept; kept = kept->next)
        if (is_on(kept, device) && is_held(kept) == held)
            bytes += size_of(kept->bytes);
    return bytes;
}

size_t residency_held(const Residency *residency, const Device *device)
{
    return total_bytes(residency, device, true);
}

size_t residency_evictable(const Residency *residency, const Device *device)
{
    return total_bytes(residency, device, false);
}

int residency_evict(Residency *residency, const Device *device, size_t bytes)
{
    int count = 0;
    for (size_t freed = 0; freed < bytes; count++) {
        Kept *oldest = NULL;
        for (Kept *kept = residency->kept; kept; kept = kept->next)
            if (is_on(kept, device) && !is_held(kept))
                oldest = kept;
        if (!oldest)
            break;
        freed += size_of(oldest->bytes);
        discard(residency, oldest);
    }
    return count;
}

void residency_clear(Residency *residency)
{
    while (residency->kept)
        discard(residency, residency->kept);
}
