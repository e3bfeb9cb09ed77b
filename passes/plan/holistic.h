/* Aggregates that must see their group whole, and the windows that they are made of. */
#pragma once

#include "passes/plan/columns.h"

/* Whether it takes more than accumulators that merge. */
bool is_holistic(const Expression *aggregate);
bool depends_on_order(const Expression *aggregate);
bool is_quantile(const Expression *aggregate);
/* Whether it is a FIRST, a LAST or a quantile. */
bool chooses_a_row(const Expression *aggregate);

typedef struct {
    ExpressionList keys;
    DirectionList directions;
} Ordering;

/* NULL, and not evaluated, unless the filter holds or is null. */
Expression *only_if(Arena *arena, Expression *filter, Expression *value);
/* Adds sums to `groups`, and returns the aggregate's value over those. Null if it cannot be had so.
 */
Expression *comoment_from_sums(Query *query, Plan *groups, const Expression *aggregate);

/* A copy of the aggregate with more sort keys. */
Expression *with_more_order(Arena *arena, const Expression *aggregate, Ordering more);

/* Window operators on top of a plan, which grow as calls are added. */
typedef struct {
    Query *query;
    Plan *base, *top;
    ExpressionList partition;
} WindowStack;

/* A column that has the aggregate's value over each row's whole partition. */
Expression *over_group(WindowStack *windows, Ordering order, const char *name,
                       Expression *aggregate);
/* Rounding may put a mean outside its values, and then equal values would seem to vary. */
Expression *mean_within(Arena *arena, Expression *mean, Expression *least, Expression *greatest);
/* Returns the aggregate without DISTINCT, and with a filter that passes only the first
 * row in `order` that has its arguments. */
Expression *without_repeats(WindowStack *windows, const Expression *aggregate, Ordering order);
/* Returns the aggregate without the sort keys that cannot change its value. */
Expression *without_idle_order(Arena *arena, Expression *aggregate);
/* Returns a plan that offers the columns of `first`, an aggregate with keys. Its input is a window
 * of plain aggregates over its whole groups. */
Plan *aggregate_in_two_passes(Query *query, Plan *first);
/* Returns an aggregate that needs only accumulators or chooses a row, given the windows that it
 * adds. */
Expression *expand_holistic(WindowStack *windows, Expression *aggregate);
/* Returns an aggregate whose value does not change as the windows sort its rows. */
Expression *in_input_order(WindowStack *windows, Expression *aggregate);
