/* Aggregates in parts: some of a group's rows are reduced to partial results, which are merged
 * with those of the others. Merging gives partial results again, so it can be repeated. */
#pragma once

#include "passes/plan/holistic.h"

/* Quantiles, concatenations and aggregates with DISTINCT have none. */
bool has_partial_results(const Expression *aggregate);

/* Has `partial`, a PLAN_AGGREGATE, compute them. Returns their columns. */
ExpressionList add_partial_results(Query *query, Plan *partial, Expression *aggregate);

/* Has `merging`, a PLAN_AGGREGATE, merge them, and may put windows under it.
 * Returns one value of the same type for each. */
ExpressionList merge_partial_results(Query *query, Plan *merging, const Expression *aggregate,
                                     ExpressionList parts);

/* The aggregate's value, once the parts stand for the whole group. */
Expression *from_partial_results(Arena *arena, const Expression *aggregate, ExpressionList parts);
