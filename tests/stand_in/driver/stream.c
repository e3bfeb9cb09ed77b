/* Streams and events.
 *
 * Work runs as late as it may: only when the host, or a stream that the host is waiting for,
 * needs it. That exposes whoever reads a result, or reuses a pinned buffer, without waiting.
 * The opposite mistake is to overwrite what another stream has yet to read. To expose that, a
 * stream that has been forced up to an event often carries on as far as it can. */

#include "tests/stand_in/driver/driver.h"

#include <stdlib.h>
#include <time.h>

struct Stream {
    Resource resource;
    bool blocking; /* whether it is ordered with the default stream */
    Work *first, *last;
};

/* One recording of an event, which may outlive the event. */
typedef struct {
    Stream *pending_in; /* null once it has been reached */
    double milliseconds;
    int references;
} Marker;

typedef struct Event {
    Resource resource;
    bool timed;
    Marker *marker; /* null until it is recorded */
} Event;

typedef struct {
    Work work;
    Marker *marker;
} MarkerWork;

static void run_first(Stream *stream)
{
    Context *context = stream->resource.owner;
    Work *work = stream->first;
    stream->first = work->next;
    CUresult result = work->run(work, context);
    if (context->fault == CUDA_SUCCESS)
        context->fault = result;
    free(work);
}

static void release_marker(Marker *marker)
{
    if (marker && --marker->references == 0)
        free(marker);
}

static void reach(const Marker *marker)
{
    while (marker->pending_in)
        run_first(marker->pending_in);
}

static CUresult run_record(Work *work, Context *context)
{
    Marker *marker = ((MarkerWork *)work)->marker;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    marker->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    marker->pending_in = NULL;
    release_marker(marker);
    return context->fault;
}

static CUresult run_wait(Work *work, Context *context);

static bool can_advance(const Stream *stream)
{
    const Work *work = stream->first;
    return work && !(work->run == run_wait && ((const MarkerWork *)work)->marker->pending_in);
}

static CUresult run_wait(Work *work, Context *context)
{
    Marker *marker = ((MarkerWork *)work)->marker;
    Stream *awaited = marker->pending_in;
    reach(marker);
    release_marker(marker);
    if (awaited && random_below(2))
        while (can_advance(awaited))
            run_first(awaited);
    return context->fault;
}

static CUresult drain(Stream *stream)
{
    while (stream->first)
        run_first(stream);
    return stream->resource.owner->fault;
}

/* The default stream and the blocking streams wait for each other. */
static void drain_predecessors(const Stream *stream)
{
    const Context *context = stream->resource.owner;
    if (stream == context->default_stream) {
        FOR_EACH (Stream, other, RESOURCE_STREAM)
            if (other->resource.owner == context && other->blocking && other != stream)
                drain(other);
    } else if (stream->blocking) {
        drain(context->default_stream);
    }
}

void stream_add(Stream *stream, Work *work)
{
    drain_predecessors(stream);
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
}

CUresult stream_finish(Stream *stream)
{
    drain_predecessors(stream);
    return drain(stream);
}

CUresult finish_streams(Context *context)
{
    for (bool busy = true; busy;) {
        busy = false;
        FOR_EACH (Stream, stream, RESOURCE_STREAM)
            if (stream->resource.owner == context && stream->first) {
                busy = true;
                if (random_below(2))
                    drain(stream);
            }
    }
    return context->fault;
}

CUresult stream_resolve(Stream **stream, Context *context)
{
    if (!*stream)
        *stream = context->default_stream;
    return resource_check(RESOURCE_STREAM, *stream, context);
}

Stream *stream_create(Context *owner, bool blocking)
{
    Resource header = {.owner = owner, .noun = "a stream", .destroy = stream_destroy};
    Stream *stream = resource_create(RESOURCE_STREAM, sizeof *stream, header);
    stream->blocking = blocking;
    return stream;
}

void stream_destroy(void *resource)
{
    drain(resource);
    resource_delete(RESOURCE_STREAM, resource);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(context);
    if (flags > CU_STREAM_NON_BLOCKING)
        return complain(CUDA_ERROR_INVALID_VALUE, "cuStreamCreate has bad flags");
    *stream = stream_create(context, flags != CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_STREAM, stream, context));
    stream_destroy(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(context);
    TRY(stream_resolve(&stream, context));
    return stream_finish(stream);
}

static void add_marker_work(Stream *stream, CUresult (*run)(Work *, Context *), Marker *marker)
{
    MarkerWork *work = allocate(sizeof *work);
    *work = (MarkerWork){{.run = run}, marker};
    marker->references++;
    stream_add(stream, &work->work);
}

/* The event may be another device's. */
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(context);
    TRY(stream_resolve(&stream, context));
    TRY(resource_check(RESOURCE_EVENT, event, NULL));
    if (flags != 0)
        return complain(CUDA_ERROR_INVALID_VALUE, "cuStreamWaitEvent has bad flags");
    if (event->marker)
        add_marker_work(stream, run_wait, event->marker);
    return CUDA_SUCCESS;
}

static void event_destroy(void *resource)
{
    release_marker(((Event *)resource)->marker);
    resource_delete(RESOURCE_EVENT, resource);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(context);
    if (flags > 3)
        return complain(CUDA_ERROR_INVALID_VALUE, "cuEventCreate has bad flags");
    Resource header = {.owner = context, .noun = "an event", .destroy = event_destroy};
    *event = resource_create(RESOURCE_EVENT, sizeof(Event), header);
    (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_EVENT, event, context));
    event_destroy(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(context);
    TRY(stream_resolve(&stream, context));
    TRY(resource_check(RESOURCE_EVENT, event, context));
    release_marker(event->marker);
    event->marker = allocate(sizeof(Marker));
    *event->marker = (Marker){.pending_in = stream, .references = 1};
    add_marker_work(stream, run_record, event->marker);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_EVENT, event, NULL));
    if (event->marker)
        reach(event->marker);
    return event->resource.owner->fault;
}

static CUresult check_timed(const Event *event, const Context *context)
{
    TRY(resource_check(RESOURCE_EVENT, event, context));
    if (!event->timed || !event->marker)
        return complain(CUDA_ERROR_INVALID_HANDLE, "an event is unrecorded or keeps no time");
    return event->marker->pending_in ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(context);
    TRY(check_timed(start, context));
    TRY(check_timed(end, context));
    *milliseconds = (float)(end->marker->milliseconds - start->marker->milliseconds);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
