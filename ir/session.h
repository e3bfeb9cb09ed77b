/* What a statement's values depend on besides its text, tables and parameters. */
#pragma once

#include "templates/machine.h"

typedef struct {
    Text zone; /* as in templates/zone.h */
    /* When the statement began. One that is compiled ahead of time has no such moment. */
    bool has_started;
    int64_t start;
    bool *start_is_read; /* set by whatever reads it, since its plan cannot be run again */
} Session;
