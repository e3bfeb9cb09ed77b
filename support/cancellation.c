#include "support/cancellation.h"

bool cancellation_is_due(Cancellation cancellation)
{
    return cancellation.requests && *cancellation.requests != cancellation.at_start;
}

bool cancelled_error(Error *error)
{
    return error_set(error, ERROR_CANCELLED, NO_SPAN, "the query was cancelled");
}
