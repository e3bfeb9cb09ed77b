/* What a connection owns. The compiler's part is an extension, which libtqp adds on first use. */
#pragma once

#include "include/tqp_runtime.h"
#include "runtime/api/catalog.h"
#include "runtime/api/gpu.h"

enum { THREAD_LIMIT = 1024 };

typedef struct Engine Engine;

struct tqp_connection {
    /* For a call that has the connection to itself. The others take a copy. */
    Resources resources;
    atomic_uint cancellations;
    Progress progress;
    Catalog catalog;

    Gpu *gpu; /* null until a GPU is needed */
    GpuSettings gpu_settings;
    /* Null for this machine; else one of `cpu_target_names`. */
    const char *target;

    Engine *engine;
    void (*destroy_engine)(Engine *);
};

/* Brackets each call that works on the connection. Entering fails, with `error` filled, in a
 * child process that cannot use it. */
bool connection_enter(const tqp_connection *connection, Error *error);
/* The same for a call that has the connection to itself, whose `resources` it renews. */
bool connection_enter_alone(tqp_connection *connection, Error *error);
void connection_leave(void);

/* Resources for a call that starts now, and so ignores earlier cancellations. */
Resources connection_resources(const tqp_connection *connection);
bool connection_set_threads(tqp_connection *connection, int64_t count, Error *error);
/* Opens the GPUs unless they are open. Returns null, with `error` filled, on failure. */
Gpu *connection_gpu(tqp_connection *connection, Error *error);
