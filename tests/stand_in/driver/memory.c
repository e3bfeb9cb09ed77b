/* Device memory, and the host memory that devices may use.
 *
 * A block of device memory is a mapping without access rights. It gets them when a kernel or a
 * copy first touches it, and loses them before the call into the driver returns. Garbage is
 * written at the first touch too, so the untouched part of a large block costs nothing. */

#include "tests/stand_in/driver/driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A block starts this far into its mapping, so it is aligned no better than CUDA promises. */
    BLOCK_ALIGNMENT = 256,
    QUARANTINE_LENGTH = 256,
};

typedef struct {
    char *begin;
    size_t bytes;
} Mapping;

/* Freed mappings keep their addresses for a while, so that stale pointers lead nowhere. */
static Mapping quarantine[QUARANTINE_LENGTH];
static size_t freed_count;
static bool any_region_is_open;

static size_t mapping_bytes(size_t bytes)
{
    return bytes + 2 * (size_t)BLOCK_ALIGNMENT;
}

static Mapping mapping_of(const Region *region)
{
    return (Mapping){region->begin - BLOCK_ALIGNMENT, mapping_bytes(region->bytes)};
}

static char *map_block(size_t bytes, int protection)
{
    char *mapping = mmap(NULL, mapping_bytes(bytes), protection,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return mapping == MAP_FAILED ? NULL : mapping + BLOCK_ALIGNMENT;
}

static void retire(Mapping mapping)
{
    mprotect(mapping.begin, mapping.bytes, PROT_NONE);
    madvise(mapping.begin, mapping.bytes, MADV_DONTNEED);
    Mapping *oldest = &quarantine[freed_count++ % QUARANTINE_LENGTH];
    if (oldest->begin)
        munmap(oldest->begin, oldest->bytes);
    *oldest = mapping;
}

void write_garbage(char *begin, size_t bytes)
{
    memset(begin, 0x81 + (int)random_below(0x7E), bytes);
}

Region *region_create(Context *owner, RegionKind kind, void *begin, size_t bytes)
{
    static const char *const nouns[] = {"an allocation", "a pinned allocation", "a registration",
                                        "the constant data"};
    Resource header = {.owner = owner, .noun = nouns[kind], .destroy = region_destroy};
    Region *region = resource_create(RESOURCE_REGION, sizeof *region, header);
    region->kind = kind;
    region->begin = begin;
    region->bytes = bytes;
    region->read_only = kind == REGION_CONSTANTS;
    /* With unified addressing, every device can use pinned memory at the host's address. */
    region->portable = kind == REGION_PINNED;
    region->mappable = region->mapped = kind != REGION_REGISTERED;
    return region;
}

void region_destroy(void *resource)
{
    Region *region = resource;
    if (region->kind == REGION_DEVICE)
        region->resource.owner->memory_in_use -= region->bytes;
    if (region->kind == REGION_DEVICE || region->kind == REGION_PINNED)
        retire(mapping_of(region));
    free(region->soiled);
    resource_delete(RESOURCE_REGION, region);
}

bool region_covers(const Region *region, const void *address, size_t bytes)
{
    size_t offset = (uintptr_t)address - (uintptr_t)region->begin;
    return offset < region->bytes && bytes <= region->bytes - offset;
}

Region *region_at(const void *address)
{
    FOR_EACH (Region, region, RESOURCE_REGION)
        if (region_covers(region, address, 1))
            return region;
    return NULL;
}

void region_open(Region *region, const void *address, size_t bytes)
{
    if (region->kind != REGION_DEVICE)
        return;
    if (!region->open) {
        Mapping mapping = mapping_of(region);
        mprotect(mapping.begin, mapping.bytes, PROT_READ | PROT_WRITE);
        region->open = any_region_is_open = true;
    }
    size_t offset = (size_t)((const char *)address - region->begin);
    size_t granule_bytes = (size_t)1 << GRANULE_SHIFT;
    for (size_t start = offset & -granule_bytes; start < offset + bytes; start += granule_bytes) {
        size_t rest = region->bytes - start;
        if (!region->soiled[start >> GRANULE_SHIFT])
            write_garbage(region->begin + start, rest < granule_bytes ? rest : granule_bytes);
        region->soiled[start >> GRANULE_SHIFT] = true;
    }
}

void close_regions(void)
{
    if (!any_region_is_open)
        return;
    FOR_EACH (Region, region, RESOURCE_REGION)
        if (region->open) {
            Mapping mapping = mapping_of(region);
            mprotect(mapping.begin, mapping.bytes, PROT_NONE);
            region->open = false;
        }
    any_region_is_open = false;
}

static const char *describe_stray(const void *address)
{
    for (size_t index = 0; index < QUARANTINE_LENGTH; index++)
        if ((uintptr_t)address - (uintptr_t)quarantine[index].begin < quarantine[index].bytes)
            return "it has been freed";
    FOR_EACH (Region, region, RESOURCE_REGION)
        if ((uintptr_t)address - (uintptr_t)region->begin < region->bytes + BLOCK_ALIGNMENT)
            return "it runs past the end of its block";
    return "it is neither device memory nor mapped host memory";
}

const char *access_fault(const Context *context, const void *address, size_t bytes, bool writes)
{
    const Region *region = region_at(address);
    if (!region)
        return describe_stray(address);
    if (!region_covers(region, address, bytes))
        return "it runs past the end of its block";
    if (region->resource.owner != context && !region->portable)
        return "it belongs to another device";
    if (!region->mapped)
        return "it is host memory whose device address was never asked for";
    return writes && region->read_only ? "it is read-only" : NULL;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER(context);
    *available = context->memory_bytes - context->memory_in_use;
    *total = context->memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER(context);
    if (bytes == 0)
        return complain(CUDA_ERROR_INVALID_VALUE, "cuMemAlloc is asked for 0 bytes");
    bool fits = bytes <= context->memory_bytes - context->memory_in_use;
    char *block = fits ? map_block(bytes, PROT_NONE) : NULL;
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    Region *region = region_create(context, REGION_DEVICE, block, bytes);
    region->soiled = allocate((bytes >> GRANULE_SHIFT) + 1);
    context->memory_in_use += bytes;
    *address = (uintptr_t)block;
    return CUDA_SUCCESS;
}

static Region *region_starting_at(const void *address, RegionKind kind)
{
    Region *region = region_at(address);
    return region && region->begin == address && region->kind == kind ? region : NULL;
}

/* Like the real driver, this waits for the device. */
static CUresult free_block(Context *context, const void *address, RegionKind kind)
{
    Region *region = region_starting_at(address, kind);
    if (!region)
        return complain(CUDA_ERROR_INVALID_VALUE, "%p is freed but not allocated", address);
    if (!region->portable)
        TRY(resource_check(RESOURCE_REGION, region, context));
    TRY(finish_streams(context));
    region_destroy(region);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(context);
    return address ? free_block(context, pointer_to(address), REGION_DEVICE) : CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags)
{
    ENTER(context);
    if (bytes == 0 || flags > 7)
        return complain(CUDA_ERROR_INVALID_VALUE, "cuMemHostAlloc has a bad size or flags");
    char *block = bytes < SIZE_MAX / 2 ? map_block(bytes, PROT_READ | PROT_WRITE) : NULL;
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    write_garbage(block, bytes);
    region_create(context, REGION_PINNED, block, bytes);
    *host = block;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *host)
{
    ENTER(context);
    return host ? free_block(context, host, REGION_PINNED) : CUDA_SUCCESS;
}

/* The real driver faults the pages in to pin them, which fails if they lack the rights. */
static bool can_pin(char *host, size_t bytes, bool read_only)
{
    int advice = read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
    size_t slack = (uintptr_t)host % (size_t)getpagesize();
    bool linux_can_tell = madvise(host - slack, 0, advice) == 0;
    return !linux_can_tell || madvise(host - slack, bytes + slack, advice) == 0;
}

CUresult cuMemHostRegister_v2(void *host, size_t bytes, unsigned flags)
{
    ENTER(context);
    bool read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    if (!host || bytes == 0 || flags > 15 || !can_pin(host, bytes, read_only))
        return CUDA_ERROR_INVALID_VALUE;
    FOR_EACH (Region, other, RESOURCE_REGION)
        if (region_covers(other, host, 1) || (uintptr_t)other->begin - (uintptr_t)host < bytes)
            return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    Region *region = region_create(context, REGION_REGISTERED, host, bytes);
    region->read_only = read_only;
    region->portable = flags & CU_MEMHOSTREGISTER_PORTABLE;
    region->mappable = flags & CU_MEMHOSTREGISTER_DEVICEMAP;
    return CUDA_SUCCESS;
}

/* Nothing promises that this waits, so queued work that uses the memory will fault. */
CUresult cuMemHostUnregister(void *host)
{
    ENTER(context);
    Region *region = region_starting_at(host, REGION_REGISTERED);
    if (!region)
        return complain(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not registered", host);
    if (!region->portable)
        TRY(resource_check(RESOURCE_REGION, region, context));
    region_destroy(region);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host, unsigned flags)
{
    ENTER(context);
    Region *region = region_at(host);
    bool on_host = region && (region->kind == REGION_PINNED || region->kind == REGION_REGISTERED);
    if (flags != 0 || !on_host || !region->mappable ||
        (region->resource.owner != context && !region->portable))
        return complain(CUDA_ERROR_INVALID_VALUE, "%p is not mapped for this device", host);
    region->mapped = true;
    *address = (uintptr_t)host;
    return CUDA_SUCCESS;
}
