/* The inequalities of a join that a search in sorted rows can serve. */
#pragma once

#include "passes/plan/properties.h"

/* `built` is over the side that is sorted, and `probing` over the other. They compare as
 * their ordinals do, and need not have one type. */
typedef struct {
    Expression *built, *probing;
    bool built_is_greater, strict;
} JoinBound;

typedef struct {
    /* All on one built value, but for the last if `has_second`. */
    LIST(JoinBound) bounds;
    bool has_second;
    bool is_closed;          /* it narrows the rows from both ends, or on two values */
    ExpressionList residual; /* the conditions that a candidate must still meet */
    /* The join asks only whether there is a partner, and any candidate is one, or raises an error.
     */
    bool one_match_decides;
} Band;

/* `conditions` are those of the join that are no keys, and read both sides or can fail. */
Band find_band(Query *query, const Plan *join, ExpressionList conditions, bool build_left);

bool is_inequality(const Expression *condition);
bool first_is_greater(const Expression *inequality);
bool is_strict(const Expression *inequality);
Function without_strictness(const Expression *inequality);
/* For an inequality that can fail: one that cannot, and that holds wherever the first
 * holds or fails. Null if there is none. */
Expression *loosen_inequality(Query *query, Expression *condition);
bool is_loosened(const Expression *condition);
