/* Values as SQL prints them. */
#pragma once

#include "support/type.h"

/* The result of CAST(value AS VARCHAR) in UTC, for a value that is not NULL. */
Text format_value(Type type, Scalar value, TextHeap *heap);
