/* The caller's parameters, as constants of the plan. */
#pragma once

#include "frontend/frontend.h"
#include "include/tqp.h"
#include "ir/expression.h"

/* Returns null if the script has no such parameter, and fails if its value is not of its type. */
Expression *parameter_find(Arena *arena, const tqp_script *script, const char *name);
/* Stands for a parameter that a compiled program is given when it runs. Returns null if
 * there is none of that name, and fails if it has no type. */
Expression *parameter_placeholder(Arena *arena, DeclaredParameters parameters, const char *name);
