/* Questions about expressions that the planner answers by lowering them, so that
 * SQL's meaning is written down only once. */
#pragma once

#include "passes/plan/columns.h"

/* The constant that an expression without columns comes to. Fails if it does. */
const Expression *evaluate_constant(Query *query, const Expression *expression);

/* Whether a check is left in the expression once the facts about its columns are applied. */
bool lowers_to_a_check(Query *query, const Expression *expression);

/* The share of a sample of a table's rows [first, end) that meets a condition on its columns. */
double sample_selectivity(Query *query, int64_t first, int64_t end, const Expression *condition);
/* The same for pairs of rows from the two sides of a join. Returns false unless tables have all the
 * columns. */
bool sample_pairs(Query *query, const Expression *condition, const ColumnSet *one_side,
                  double *share);

typedef struct {
    int64_t start, step, count;
} Sequence;

Sequence evaluate_range(Query *query, const Plan *range);

/* The sum of the two is at most INT64_MAX, which it is if there is no limit. */
typedef struct {
    int64_t offset, count;
} RowWindow;

#define NEGATIVE_LIMIT "LIMIT and OFFSET cannot be negative"

/* It is not, if it rests on a parameter that has no value yet. */
bool limit_is_known(const Plan *limit);
RowWindow evaluate_limit(Query *query, const Plan *limit);
