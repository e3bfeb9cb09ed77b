/* What a thread has of its own while it runs kernels, and the states that kernels write. */
#pragma once

#include "runtime/cpu/kernel.h"
#include "runtime/execution.h"
#include "runtime/relation.h"

#include <stdalign.h>

/* Why a worker gave up its morsel. */
typedef enum {
    STOP_NONE,
    STOP_NOT_NEEDED, /* a buffer has all of its rows, or an earlier morsel has stopped */
    STOP_CHECK,
    STOP_CANCELLED,
    STOP_MEMORY,
    STOP_TEXT_TOO_LONG,
} Stop;

/* For text_collector.c. */
typedef struct {
    TextMark mark;     /* after which text may be freed */
    size_t kept_bytes; /* when they were last measured */
    int64_t moved_out; /* as OwnEntries has it, at the mark */
} TextCollection;

typedef struct {
    alignas(64) TextHeap heap;
    HostCache host_cache;
    Holdings texts;
    size_t text_chunk_bytes, text_bytes; /* of the next chunk, and of all so far */

    int number;
    const Resources *resources;
    /* Morsels are numbered through the whole execution, in the order of their rows. */
    int64_t morsel;
    int64_t morsel_begin, morsel_end; /* its rows in the kernel's source */
    /* The earliest morsel that has stopped. Nothing that follows it matters. */
    const _Atomic int64_t *last_needed_morsel;

    /* These last for one step. */
    Holdings scratch;
    KernelArguments arguments;
    TextCollection collection;
    bool makes_arrays;
    Stop stop;
    const char *activity; /* that ran out of memory */
    int check;            /* that failed */

    char empty_heap[OVERREAD_BYTES];
} Worker;

void worker_initialise(Worker *worker, int number, const Resources *resources);
/* Each of these records the first reason to stop, and returns null. */
void *worker_stop(Worker *worker, Stop reason);
void *worker_out_of_memory(Worker *worker, const char *activity);
/* For loops that a morsel's size does not bound. Returns false once it has stopped the worker. */
bool worker_may_continue(Worker *worker);

/* Room in the heap for the runtime's own use, or null for want of memory. */
char *worker_allocate_text(Worker *worker, size_t bytes);
TextMark worker_mark_text(const Worker *worker);
/* Frees the text that has been made since the mark. */
void worker_free_text_after(Worker *worker, TextMark mark);
/* The same, and the next chunk holds as much as was freed. */
void worker_drop_morsel_text(Worker *worker, TextMark mark);

/* The entries of a map that one worker still writes to, and how many it has let go of. */
typedef struct {
    char *entries;
    int64_t count, moved_out;
} OwnEntries;

/* A buffer or a map, until it is sealed. */
typedef struct Sink Sink;
struct Sink {
    /* Returns what the worker's kernels are bound to, or null for want of memory. */
    void *(*open)(Sink *sink, Worker *worker);
    /* Fails for want of memory, or on being cancelled. */
    bool (*seal)(Sink *sink, Relation *relation);
    void (*destroy)(Sink *sink);
    const ProgramState *state;
    const Resources *resources;
    /* Null, or called before each kernel that writes to it. `rows` are those of the
     * kernel's source if it writes one for each of them, and otherwise 0. */
    void (*expect)(Sink *sink, int64_t rows);
    /* Null unless it is a map whose entries lie side by side. The worker has opened it. */
    OwnEntries (*own_entries)(Sink *sink, const Worker *worker);
    /* Null, or how many workers may run a kernel that writes about so many rows to it. */
    int64_t (*most_workers)(const Sink *sink, int64_t rows);
    const char *activity; /* as state_activity has it; the executor sets it */
};

/* Each returns null for want of memory. The sink lies in `holdings`, and its
 * `destroy` frees what the workers have added. */
Sink *buffer_create(const ProgramState *state, const Resources *resources, Holdings *holdings);
Sink *direct_map_create(const ProgramState *state, const Resources *resources, Holdings *holdings);
Sink *hashed_map_create(const ProgramState *state, const Resources *resources, Holdings *holdings);
Sink *run_map_create(const ProgramState *state, const Resources *resources, Holdings *holdings);

/* The order through which alone a buffer is read, if it keeps few rows. Otherwise null. */
enum { BEST_ROW_LIMIT = 1 << 14 };
const ProgramState *only_reading_order(const Program *program, int buffer);
/* A buffer that drops rows which cannot be among those of `order`. */
Sink *best_buffer_create(const ProgramState *state, const ProgramState *order,
                         const Resources *resources, Holdings *holdings);

/* Whether a buffer will have all the rows that it keeps, once the morsels that have begun end. */
bool buffer_is_full(const Sink *buffer);
/* Whether it gets them all from the morsels before this one. No kernel may be running. */
bool buffer_is_full_before(const Sink *buffer, int64_t morsel);

/* The first member of each kind of buffer's own appender. */
struct Appender {
    void *const *(*append)(Appender *appender, int32_t count);
    int field_count;
};

/* The first member of each strategy's own upserter. */
struct Upserter {
    char *(*upsert)(Upserter *upserter, const void *const *keys, int32_t count, int32_t *slots);
};
