/* What the parts of the stand-in driver share. README.md describes the whole.
 *
 * The driver API has no handle for the driver itself, so its state is global. One lock guards
 * all of it, and is held for the whole of each call, including any kernels that the call runs. */
#pragma once

#include "tests/stand_in/cuda.h"
#include "tests/stand_in/image.h"

#include <stdbool.h>
#include <stdint.h>

enum { WARP_LANES = 32, MOST_BLOCK_THREADS = 1024, MULTIPROCESSOR_THREADS = 2048 };

typedef struct Context Context;
typedef struct Stream Stream;

struct Context {
    int ordinal, retained;
    unsigned peers; /* a bit for each device to which it has enabled access */
    size_t memory_bytes, memory_in_use;
    CUresult fault; /* after a fault, every call returns it */
    Stream *default_stream;
};

/* context.c */

int lock_driver(void);
void unlock_driver(const int *token);
/* Sets `*context` to the calling thread's, if that is fit for use. */
CUresult usable_context(Context **context);

#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)
/* Holds the lock until the function returns. */
#define LOCK() __attribute__((cleanup(unlock_driver), unused)) const int token = lock_driver()
/* The same, for a call that needs a current context, which it declares. */
#define ENTER(context) \
    LOCK();            \
    Context *context;  \
    TRY(usable_context(&context))

/* Explains a failure on stderr, and returns `result`. */
__attribute__((format(printf, 2, 3))) CUresult complain(CUresult result, const char *format, ...);
/* Zeroed memory for the stand-in's own records, without which it cannot go on. */
void *allocate(size_t bytes);
/* From a sequence that TQP_STAND_IN_SEED starts. */
uint32_t random_below(uint32_t limit);

/* resource.c: everything that a context owns begins with a Resource. */

typedef enum {
    RESOURCE_REGION,
    RESOURCE_STREAM,
    RESOURCE_EVENT,
    RESOURCE_MODULE,
    RESOURCE_FUNCTION,
    RESOURCE_KINDS,
} ResourceKind;

typedef struct Resource {
    struct Resource *next;
    Context *owner;
    const char *noun;
    /* Frees what it holds and then calls resource_delete. */
    void (*destroy)(void *resource);
} Resource;

void *resource_create(ResourceKind kind, size_t bytes, Resource header);
void resource_delete(ResourceKind kind, void *resource);
void *resource_first(ResourceKind kind);
/* Whether a handle is live and, unless `owner` is null, belongs to it. */
CUresult resource_check(ResourceKind kind, const void *handle, const Context *owner);
/* Destroys all that a context owns, and returns how much that was. */
int resource_sweep(const Context *owner, bool report);

#define FOR_EACH(Type, item, kind) \
    for (Type *item = resource_first(kind); item; item = (Type *)item->resource.next)

/* memory.c */

typedef enum { REGION_DEVICE, REGION_PINNED, REGION_REGISTERED, REGION_CONSTANTS } RegionKind;

/* Memory that the driver knows of. */
typedef struct {
    Resource resource;
    RegionKind kind;
    char *begin;
    size_t bytes;
    bool read_only, portable;
    bool mappable, mapped; /* whether kernels could, and may, use it */
    bool open;             /* device memory is protected otherwise */
    bool *soiled;          /* for each granule of device memory, whether it has had its garbage */
} Region;

/* Device memory gets its garbage in granules of this size, counted from the start of a block. */
enum { GRANULE_SHIFT = 16 };

Region *region_create(Context *owner, RegionKind kind, void *begin, size_t bytes);
void region_destroy(void *resource);
/* The region that holds an address, or null. */
Region *region_at(const void *address);
bool region_covers(const Region *region, const void *address, size_t bytes);
/* Makes part of a region accessible until `close_regions`. */
void region_open(Region *region, const void *address, size_t bytes);
void close_regions(void);
void write_garbage(char *begin, size_t bytes);
/* Why `context` cannot make an access, or null if it can. */
const char *access_fault(const Context *context, const void *address, size_t bytes, bool writes);

static inline void *pointer_to(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* stream.c */

/* The start of a record from `allocate`, which the stream frees after running it. */
typedef struct Work {
    struct Work *next;
    /* If the context has a fault, it only lets go of what it holds. */
    CUresult (*run)(struct Work *work, Context *context);
} Work;

/* Replaces a null handle with the default stream, and checks any other. */
CUresult stream_resolve(Stream **stream, Context *context);
void stream_add(Stream *stream, Work *work);
CUresult stream_finish(Stream *stream);
CUresult finish_streams(Context *context);
Stream *stream_create(Context *owner, bool blocking);
void stream_destroy(void *resource);

/* kernel.c */

typedef struct {
    Context *context;
    const char *name;
    const StandInImage *image;
    const StandInKernel *kernel;
    unsigned blocks, threads;
    const void *parameter;
} Grid;

CUresult run_grid(const Grid *grid);
