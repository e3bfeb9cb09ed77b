/* How long work learns that it should stop. */
#pragma once

#include "support/error.h"

#include <stdatomic.h>

/* Work is cancelled once a count of requests has moved on from where it stood at the start.
 * So a request needs no lock, and leaves nothing to reset. A zeroed one is never due. */
typedef struct {
    const atomic_uint *requests;
    unsigned at_start;
} Cancellation;

/* Every poll is a call of this, so that tests can count them by wrapping it. */
bool cancellation_is_due(Cancellation cancellation);
/* Returns false. */
bool cancelled_error(Error *error);
