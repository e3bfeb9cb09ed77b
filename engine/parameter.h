/* The caller's parameters, as constants of the plan. */
#pragma once

#include "include/tqp.h"
#include "ir/expression.h"

/* Returns null if the script has no such parameter, and fails if its value is not of its type. */
Expression *parameter_find(Arena *arena, const tqp_script *script, const char *name);
