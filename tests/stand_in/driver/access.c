/* Checks every access that a kernel makes, to the byte, and switches threads at some of them.
 *
 * A thread may use its own stack, its block's shared memory, and the regions that its device
 * may. Finding a region is slow, so the granules found are cached, as in a TLB. */

#include "tests/stand_in/driver/kernel.h"

#include <string.h>

enum {
    CACHE_ENTRIES = 512,
    /* A thread yields after about this many accesses beyond its stack. */
    MEAN_TURN = 48,
    /* A block that does this much and changes nothing is taken to be spinning for ever. */
    MOST_IDLENESS = 1 << 27,
    SLEEP_IDLENESS = 64,
};

typedef struct {
    const char *begin;
    size_t bytes;
} Span;

static Span readable[CACHE_ENTRIES], writable[CACHE_ENTRIES];
static uint32_t accesses_left_in_turn;

void forget_accesses(void)
{
    memset(readable, 0, sizeof readable);
    memset(writable, 0, sizeof writable);
}

static inline bool span_covers(Span span, const void *address, size_t bytes)
{
    size_t offset = (uintptr_t)address - (uintptr_t)span.begin;
    return offset < span.bytes && bytes <= span.bytes - offset;
}

static inline bool is_local(const void *address, size_t bytes)
{
    return span_covers((Span){block.running->stack, STACK_BYTES}, address, bytes);
}

/* Returns memory around the address that is as usable as it is. */
static Span look_up(const char *address, size_t bytes, bool writes)
{
    const StandInImage *image = block.grid->image;
    Span shared = {image->shared, (size_t)(image->end - image->shared)};
    Span place = {(const char *)&stand_in_place, sizeof stand_in_place};
    if (span_covers(shared, address, bytes))
        return shared;
    if (!writes && span_covers(place, address, bytes))
        return place;
    const char *fault = access_fault(block.grid->context, address, bytes, writes);
    if (fault)
        kernel_fail(CUDA_ERROR_ILLEGAL_ADDRESS, "cannot %s %zu bytes at %p: %s",
                    writes ? "write" : "read", bytes, (const void *)address, fault);
    Region *region = region_at(address);
    region_open(region, address, bytes);
    size_t granule_bytes = (size_t)1 << GRANULE_SHIFT;
    size_t start = (size_t)(address - region->begin) & -granule_bytes, rest = region->bytes - start;
    return (Span){region->begin + start, rest < granule_bytes ? rest : granule_bytes};
}

static void pass_time(uint32_t idleness)
{
    block.idleness += idleness;
    if (block.idleness > MOST_IDLENESS)
        kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "deadlock: it spins, and no thread changes memory");
    thread_yield();
}

static void check_beyond_stack(const void *address, size_t bytes, bool writes)
{
    /* Entries go by the page, since many small blocks can lie within one granule's reach. */
    Span *cached = &(writes ? writable : readable)[((uintptr_t)address >> 12) % CACHE_ENTRIES];
    if (!span_covers(*cached, address, bytes))
        *cached = look_up(address, bytes, writes);
    if (accesses_left_in_turn-- == 0) {
        accesses_left_in_turn = random_below(2 * MEAN_TURN);
        pass_time(MEAN_TURN);
    }
}

void stand_in_progress(void)
{
    block.idleness = 0;
}

static inline void check(const void *address, size_t bytes, bool writes)
{
    if (is_local(address, bytes) || bytes == 0)
        return;
    if (writes)
        stand_in_progress();
    check_beyond_stack(address, bytes, writes);
}

#define DEFINE_CHECKS(bytes)                        \
    void stand_in_load##bytes(const void *address)  \
    {                                               \
        check(address, bytes, false);               \
    }                                               \
    void stand_in_store##bytes(const void *address) \
    {                                               \
        check(address, bytes, true);                \
    }

STAND_IN_EACH_WIDTH(DEFINE_CHECKS)

void stand_in_loadN(const void *address, unsigned long bytes)
{
    check(address, bytes, false);
}

void stand_in_storeN(const void *address, unsigned long bytes)
{
    check(address, bytes, true);
}

void *stand_in_memcpy(void *target, const void *source, unsigned long bytes)
{
    check(source, bytes, false);
    check(target, bytes, true);
    /* A structure may be assigned to itself. */
    uintptr_t distance = (uintptr_t)target - (uintptr_t)source;
    if (distance != 0 && (distance < bytes || -distance < bytes))
        kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "the two sides of a memcpy overlap");
    return memmove(target, source, bytes);
}

void *stand_in_memset(void *target, int byte, unsigned long bytes)
{
    check(target, bytes, true);
    return memset(target, byte, bytes);
}

void stand_in_fence(void)
{
    if (random_below(4) == 0)
        pass_time(1);
}

void stand_in_sleep(void)
{
    pass_time(SLEEP_IDLENESS);
}

void stand_in_atomic(const void *address, unsigned long bytes)
{
    if (is_local(address, bytes))
        kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "an atomic is applied to a local variable");
    if ((uintptr_t)address % bytes != 0)
        kernel_fail(CUDA_ERROR_MISALIGNED_ADDRESS, "an atomic at %p is misaligned", address);
    check_beyond_stack(address, bytes, true);
    stand_in_fence();
}

void stand_in_misaligned(int line, const void *address)
{
    kernel_fail(CUDA_ERROR_MISALIGNED_ADDRESS, "on line %d, %p is misaligned", line, address);
}

void stand_in_undefined(int line, const char *what)
{
    kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "on line %d, %s", line, what);
}
