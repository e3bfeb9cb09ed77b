/* Estimates of row counts. They choose between correct plans, and no result rests on one. */
#pragma once

#include "passes/plan/properties.h"

#define EXPECTED_ROUNDS 20.0

/* At least 1. It is remembered in `rows`, so ask only once the subplan is final. */
double estimate_rows(Query *query, Plan *plan);
/* How many values the expression takes on the unfiltered data beneath `plan`. */
double estimate_values(Query *query, const Plan *plan, const Expression *expression);
/* The share of rows that pass a condition that cannot be tried on a sample. */
double guess_selectivity(Query *query, const Plan *plan, const Expression *condition);
/* The rows out of a join in which `pairs` pairs meet the conditions. */
double join_rows(JoinKind kind, double left_rows, double right_rows, double pairs);
