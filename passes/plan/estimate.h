/* Estimates of row counts. They choose between correct plans, and no result rests on one. */
#pragma once

#include "passes/plan/properties.h"

/* At least 1. It is remembered in `rows`, so ask only once the subplan is final. */
double estimate_rows(Query *query, Plan *plan);
/* How many values the expression takes on the unfiltered data beneath `plan`. */
double estimate_values(Query *query, const Plan *plan, const Expression *expression);
/* The least and greatest of a column of integers, if it comes straight from tables. */
bool estimate_range(const Plan *plan, const Expression *expression, Range *range);
/* The share that passes a filter on a scan, of the rows where a sorted column lies in a range.
 * Returns false unless those are few of the table's, and can be sampled. */
bool estimate_share_within(Query *query, Plan *filter, const Column *column, Range range,
                           double *share);
/* The share of rows that pass a condition that cannot be tried on a sample. */
double guess_selectivity(Query *query, const Plan *plan, const Expression *condition);
/* The rows out of a join in which `pairs` pairs meet the conditions. */
double join_rows(JoinKind kind, double left_rows, double right_rows, double pairs);
