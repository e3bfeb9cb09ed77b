/* Shows where a query's time went. */
#pragma once

#include "runtime/execution.h"
#include "support/arena.h"

/* A line for each step that does work, with its time and rows. */
const char *describe_steps(Arena *arena, const Program *program, const StepProfile *profile);
