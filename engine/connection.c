#include "engine/connection.h"

#include "engine/diagnostic.h"

#include <stdlib.h>

const char *tqp_version(void)
{
    return TQP_VERSION;
}

static bool start(tqp_connection *connection, tqp_options options, Error *error)
{
    atomic_init(&connection->cancelled, false);
    connection->resources.cancelled = &connection->cancelled;
    connection->resources.memory = memory_pool_create(options.memory_limit);
    connection->jit = jit_create();
    connection->gpu_settings.use_cache = true;
    if (!connection->resources.memory || !connection->jit)
        return error_set(error, ERROR_MEMORY, NO_SPAN, "out of memory while connecting");
    return connection_set_threads(connection, options.threads, error);
}

bool connection_set_threads(tqp_connection *connection, int64_t count, Error *error)
{
    if (count < 0 || count > THREAD_LIMIT)
        return error_set(error, ERROR_USAGE, NO_SPAN,
                         "the number of threads must be from 1 to %d, or 0 for one per processor",
                         THREAD_LIMIT);
    ThreadPool *threads = thread_pool_create((int)count);
    if (!threads)
        return error_set(error, ERROR_MEMORY, NO_SPAN, "cannot start the threads");
    thread_pool_destroy(connection->resources.threads);
    connection->resources.threads = threads;
    return true;
}

tqp_status tqp_connect(const tqp_options *options, tqp_connection **connection, tqp_error *error)
{
    Error failure;
    *connection = calloc(1, sizeof **connection);
    if (!*connection)
        error_set(&failure, ERROR_MEMORY, NO_SPAN, "out of memory while connecting");
    else if (start(*connection, options ? *options : (tqp_options){0}, &failure))
        return TQP_OK;
    tqp_close(*connection);
    *connection = NULL;
    return publish_error(&failure, NULL, error);
}

void tqp_close(tqp_connection *connection)
{
    if (!connection)
        return;
    gpu_close(connection->gpu);
    catalog_release(&connection->catalog);
    if (connection->jit)
        jit_destroy(connection->jit);
    thread_pool_destroy(connection->resources.threads);
    memory_pool_destroy(connection->resources.memory);
    free(connection);
}

void tqp_cancel(tqp_connection *connection)
{
    atomic_store(&connection->cancelled, true);
}

uint64_t tqp_memory_in_use(const tqp_connection *connection)
{
    return memory_in_use(connection->resources.memory);
}

uint64_t tqp_memory_peak(const tqp_connection *connection)
{
    return memory_peak(connection->resources.memory);
}
