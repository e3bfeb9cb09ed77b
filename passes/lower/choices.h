/* The aggregates that give the value of one row: FIRST, LAST and the quantiles. */
#pragma once

#include "passes/lower/accumulator.h"
#include "passes/lower/operators.h"

/* Whether the row is among those that the aggregate chooses from. */
Value *lower_candidacy(Row *row, const Expression *aggregate);
/* Adds the keys of the aggregate's own order, in which candidates come first. */
void add_choice_keys(Lowering *lowering, SortKeys *keys, const Expression *aggregate,
                     Value *is_candidate);
/* Which of `count` candidates in order it chooses, from 0. It is 0 if there are none. */
Value *chosen_place(Row *row, const Expression *aggregate, Value *count);

/* Those of one PLAN_AGGREGATE. */
typedef struct {
    Lowering *lowering;
    Plan *plan;
    Relation rows; /* the input, which the aggregate is to scan */
    LIST(struct Choice *) all;
    bool sorts;
    void *size; /* of a group, if it sorts */
} Choices;

Choices begin_choices(Lowering *lowering, Plan *plan);
/* In the scan of `rows`. */
void reduce_choices(Choices *choices, Reducer *reducer);
/* In the scan of the groups, once their other columns are bound. It may go on in another scan. */
void bind_choices(Choices *choices, Reducer *reducer);
