/* Calls of the API that between them reach every operator and statement. */
#pragma once

#include "include/tqp.h"

typedef struct {
    tqp_connection *connection;
    const char *sql;
    tqp_result *result; /* if the step gives one */
    tqp_error error;
} Trial;

typedef struct {
    const char *sql;
    const char *undo;                 /* null if it changes nothing */
    tqp_status (*call)(Trial *trial); /* null for tqp_query */
} Step;

/* Makes what the steps work on, in the current folder too. */
extern const char set_up_steps[];
/* Reads all that the steps change, apart from the names in the catalog. */
extern const char state_query[];
/* Leaves no table. */
extern const char tear_down_steps[];

/* Each list ends with a step that has no SQL. The second makes its own connections. */
extern const Step steps[], cold_steps[];
