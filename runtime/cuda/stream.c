/* The next copy is queued before the host waits for the current kernel, so the
 * link is never idle unless kernels are slower than it is. */

#include "runtime/cuda/stream.h"

#include "support/integers.h"

enum {
    /* About a millisecond of the link, which hides the cost of a launch. */
    WINDOW_BYTES = 64 << 20,
    ROOM_DIVISOR = 8,
    SMALLEST_WINDOW_TILES = 4,
};

static int64_t window_tiles(const Stream *stream, int64_t rows)
{
    size_t tile_bytes = 0, room = site_room(stream->site) / ROOM_DIVISOR;
    FOR_EACH (column, stream->columns)
        tile_bytes += GPU_TILE_ROWS * column.size;
    int64_t tiles = (int64_t)(MIN(room, WINDOW_BYTES) / MAX(tile_bytes, 1));
    tiles = capacity_for(stream->site->attempt->resources, MAX(tiles, 1), SMALLEST_WINDOW_TILES);
    return MIN(tiles, divide_rounding_up(rows, GPU_TILE_ROWS));
}

void stream_open(Stream *stream, int64_t rows)
{
    Site *site = stream->site;
    stream->window_rows = window_tiles(stream, rows) * GPU_TILE_ROWS;
    FOR_EACH (column, stream->columns)
        for (int turn = 0; turn < 2; turn++)
            stream->columns.items[column_index].buffers[turn] =
                site_allocate(site, stream->window_rows, column.size);
    if (!site->copy_stream) {
        DEVICE_CALL(site->device, stream_create, &site->copy_stream, STREAM_NON_BLOCKING);
        DEVICE_CALL(site->device, event_create, &site->copied, EVENT_WITHOUT_TIMING);
        DEVICE_CALL(site->device, event_create, &site->wait_began, EVENT_WITH_TIMING);
        DEVICE_CALL(site->device, event_create, &site->wait_ended, EVENT_WITH_TIMING);
    }
    /* Queued work may still be using the memory that the buffers were given. */
    site_wait(site);
}

void stream_fetch(Stream *stream, RowRange window)
{
    Site *site = stream->site;
    GpuCounters *counters = &site->attempt->gpus->counters;
    stream->coming = window;
    FOR_EACH (column, stream->columns) {
        size_t bytes = (size_t)(window.end - window.begin) * column.size;
        DEVICE_CALL(site->device, copy_to_device, column.buffers[stream->turn],
                    column.pinned + (size_t)window.begin * column.size, bytes, site->copy_stream);
        counters->bytes_uploaded += (int64_t)bytes;
    }
    DEVICE_CALL(site->device, event_record, site->copied, site->copy_stream);
    site_check(site);
    counters->streamed_chunks++;
}

/* A wait is read only when its window is done with, so that the host is not held up. */
static void count_wait(Stream *stream)
{
    Site *site = stream->site;
    float milliseconds = 0;
    DEVICE_CALL(site->device, event_synchronise, site->wait_ended);
    DEVICE_CALL(site->device, event_elapsed, &milliseconds, site->wait_began, site->wait_ended);
    stream->waited_seconds += (double)milliseconds / 1e3;
}

void stream_advance(Stream *stream)
{
    Site *site = stream->site;
    if (stream->current.end > 0)
        count_wait(stream);
    stream->current = stream->coming;
    FOR_EACH (column, stream->columns)
        *column.binding =
            column.buffers[stream->turn] - (size_t)stream->current.begin * column.size;
    stream->turn = !stream->turn;
    GpuStream *kernels = device_stream(site->device);
    DEVICE_CALL(site->device, event_record, site->wait_began, kernels);
    DEVICE_CALL(site->device, stream_wait_event, kernels, site->copied, 0);
    DEVICE_CALL(site->device, event_record, site->wait_ended, kernels);
    site_check(site);
}

/* A scan that stops early leaves a copy under way, which later users of the memory must wait for.
 */
void stream_close(Stream *stream)
{
    stream_advance(stream);
    FOR_EACH (column, stream->columns)
        for (int turn = 0; turn < 2; turn++)
            site_free(stream->site, column.buffers[turn]);
}
