/* What an aggregate reduces, and what it makes of that, for groups and for frames alike. */
#pragma once

#include "passes/lower/scalar.h"

/* Combines values over the rows of a group or a frame. */
typedef struct Reducer {
    Row *row;
    /* Takes in the row's value if the condition holds. Returns something to read it by. */
    void *(*reduce)(struct Reducer *, const char *name, Reduction, Value *value, Value *condition);
    /* In a later pipeline: what those values have come to. */
    Value *(*read)(struct Reducer *, void *reduced);
} Reducer;

typedef struct {
    void *value;
    void *high;  /* for a sum of 128-bit values, whose halves are summed apart */
    void *count; /* null if there is always a value */
    State *dictionary;
} Accumulator;

/* The first argument. It is valid if the row counts. */
Operand lower_aggregate_argument(Row *row, const Expression *aggregate);
/* These two are for the aggregates up to AGGREGATE_ANY. */
Accumulator accumulate(Reducer *reducer, const Expression *aggregate, const char *name,
                       Operand operand, bool may_have_no_rows);
Operand finish_aggregate(Reducer *reducer, const Accumulator *accumulator,
                         const Expression *aggregate);

Value *is_positive(Builder *builder, Value *value);
/* Undoes `to_comparable`, and the widening to an accumulator or key. */
Value *restore_reduced(Builder *builder, Type type, const State *dictionary, Value *value);
