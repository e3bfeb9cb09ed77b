#include "runtime/cpu/worker.h"

#include "include/tqp_runtime.h"
#include "support/arena.h"

enum { FIRST_TEXT_CHUNK_BYTES = 4096, LARGEST_TEXT_CHUNK_BYTES = 1 << 20 };
/* With the smallest capacities the heap grows often, but a chunk still outweighs its overhead. */
enum { SMALLEST_FIRST_CHUNK_BYTES = 1, SMALLEST_LARGEST_CHUNK_BYTES = 1024 };

void *worker_stop(Worker *worker, Stop reason)
{
    if (worker->stop == STOP_NONE)
        worker->stop = reason;
    return NULL;
}

void *worker_out_of_memory(Worker *worker, const char *activity)
{
    if (worker->stop == STOP_NONE)
        worker->activity = activity;
    return worker_stop(worker, STOP_MEMORY);
}

bool worker_may_continue(Worker *worker)
{
    if (is_cancelled(worker->resources))
        worker_stop(worker, STOP_CANCELLED);
    if (worker->morsel > *worker->last_needed_morsel)
        worker_stop(worker, STOP_NOT_NEEDED);
    return worker->stop == STOP_NONE;
}

static int64_t largest_text_chunk(const Worker *worker)
{
    return capacity_for(worker->resources, LARGEST_TEXT_CHUNK_BYTES, SMALLEST_LARGEST_CHUNK_BYTES);
}

static bool add_text_chunk(Worker *worker, size_t bytes)
{
    size_t size = MAX(bytes, worker->text_chunk_bytes);
    char *chunk = hold_new(&worker->texts, size, 1);
    if (!chunk)
        return false;
    worker->text_bytes += size;
    worker->heap.next = chunk;
    worker->heap.end = chunk + size;
    if ((int64_t)worker->text_chunk_bytes < largest_text_chunk(worker))
        worker->text_chunk_bytes *= 2;
    return true;
}

static bool grow_heap(TextHeap *heap, int64_t bytes)
{
    Worker *worker = (Worker *)heap;
    if (bytes > TEXT_LENGTH_LIMIT)
        worker_stop(worker, STOP_TEXT_TOO_LONG);
    if (worker->stop == STOP_NONE && is_cancelled(worker->resources))
        worker_stop(worker, STOP_CANCELLED);
    if (bytes < 0 ||
        (worker->stop == STOP_NONE && bytes > 0 && !add_text_chunk(worker, (size_t)bytes)))
        worker_out_of_memory(worker, worker->makes_arrays ? "computing arrays" : "computing text");
    return worker->stop == STOP_NONE;
}

char *worker_allocate_text(Worker *worker, size_t bytes)
{
    TextHeap *heap = &worker->heap;
    if (bytes > (size_t)(heap->end - heap->next) && !add_text_chunk(worker, bytes))
        return NULL;
    heap->next += bytes;
    return heap->next - bytes;
}

TextMark worker_mark_text(const Worker *worker)
{
    return (TextMark){worker->heap, worker->texts.count, worker->text_chunk_bytes,
                      worker->text_bytes};
}

void worker_free_text_after(Worker *worker, TextMark mark)
{
    holdings_release_after(&worker->texts, mark.chunks);
    worker->heap = mark.heap;
    worker->text_bytes = mark.bytes;
    worker->text_chunk_bytes = mark.chunk_bytes;
}

void worker_drop_morsel_text(Worker *worker, TextMark mark)
{
    size_t taken = MIN(worker->text_bytes - mark.bytes, (size_t)largest_text_chunk(worker));
    mark.chunk_bytes = MAX(mark.chunk_bytes, taken);
    worker_free_text_after(worker, mark);
}

void worker_initialise(Worker *worker, int number, const Resources *resources)
{
    *worker = (Worker){
        .heap = {worker->empty_heap, worker->empty_heap, grow_heap, &worker->host_cache},
        .texts = {.pool = resources->memory},
        .text_chunk_bytes =
            (size_t)capacity_for(resources, FIRST_TEXT_CHUNK_BYTES, SMALLEST_FIRST_CHUNK_BYTES),
        .number = number,
        .resources = resources,
        .scratch = {.pool = resources->memory},
    };
}

TQP_API void *tqp_poll(TextHeap *heap)
{
    return worker_may_continue((Worker *)heap) ? heap : NULL;
}

TQP_API void tqp_mark_text(TextHeap *heap, TextMark *mark)
{
    *mark = worker_mark_text((Worker *)heap);
}

/* When a turn outgrows a small chunk, the mark moves to a larger one, so that the next need not
 * allocate. */
TQP_API void *tqp_drop_text(TextHeap *heap, TextMark *mark)
{
    Worker *worker = (Worker *)heap;
    bool has_outgrown = worker->texts.count > mark->chunks;
    worker_free_text_after(worker, *mark);
    int64_t room = heap->end - heap->next;
    if (has_outgrown && room < largest_text_chunk(worker) && grow_heap(heap, 2 * room + 1))
        *mark = worker_mark_text(worker);
    return tqp_poll(heap);
}

TQP_API void *const *tqp_append(Appender *appender, int32_t count)
{
    return appender->append(appender, count);
}

TQP_API char *tqp_upsert(Upserter *upserter, const void *const *keys, int32_t count, int32_t *slots)
{
    return upserter->upsert(upserter, keys, count, slots);
}
