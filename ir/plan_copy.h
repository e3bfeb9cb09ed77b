/* Passes change a plan in place, so one that is to be planned again is copied first. */
#pragma once

#include "ir/plan.h"

/* A query that gives those columns of `root`, an operator of `query` that reads no outer column
 * or round. It shares only tables and texts with the original, and has none of the estimates and
 * answers that the passes remember. */
Query *query_copy(Arena *arena, const Query *query, const Plan *root, ColumnList outputs);
