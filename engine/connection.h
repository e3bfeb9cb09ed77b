/* What a connection owns. */
#pragma once

#include "engine/catalog.h"
#include "engine/gpu.h"
#include "engine/query.h"
#include "include/tqp.h"

enum { THREAD_LIMIT = 1024 };

struct tqp_connection {
    Resources resources;
    atomic_bool cancelled;
    Jit *jit;
    Gpu *gpu; /* null when queries run on the CPU */
    Catalog catalog;

    /* Settings. Each statement supplies the rest of `options`. */
    QueryOptions options;
    GpuSettings gpu_settings;
    bool integer_division;
    bool nulls_first_ascending, nulls_first_descending;
};

bool connection_set_threads(tqp_connection *connection, int64_t count, Error *error);
/* Runs inside `arena_try`. A value that is refused changes nothing. */
void connection_set(tqp_connection *connection, Arena *arena, const char *name, const char *value);
/* The position of `value` among `choices`. Fails with a message that lists them. */
size_t choose_by_name(Arena *arena, const char *what, const char *value, const char *const *choices,
                      size_t count);
