/* The compiler's extension of a connection. */
#pragma once

#include "engine/plan_cache.h"
#include "include/tqp.h"
#include "runtime/api/settings.h"

struct Engine {
    Jit *jit;
    PlanCache plans;
    uint64_t changes; /* to the settings and to tables' rows, including those that failed */

    /* Settings. Each statement supplies the rest of `options`. */
    QueryOptions options;
    Text zone; /* as in templates/zone.h, from malloc; empty until it is set */
    bool integer_division;
    bool nulls_first_ascending, nulls_first_descending;
};

/* These run inside `arena_try`. */

/* Makes it on first use. */
Engine *connection_engine(tqp_connection *connection, Arena *arena);
/* For a statement that begins now. */
Session connection_session(tqp_connection *connection, Arena *arena);
/* Any setting, the runtime's included. A value that is refused changes nothing. */
void connection_set(tqp_connection *connection, Arena *arena, const char *name, const char *value);
