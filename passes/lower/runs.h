/* Questions about a run of consecutive rows of a buffer. Each finds or adds the
 * totals or the tree that answers it. */
#pragma once

#include "ir/builder.h"

/* Rows [begin, end), as I64s. */
typedef struct {
    Value *begin, *end;
} Run;

/* A list of fields on the stack. */
#define FIELDS(...) \
    ((FieldList){(Field *[]){__VA_ARGS__}, sizeof((Field *[]){__VA_ARGS__}) / sizeof(Field *), 0})

/* The sum of the field over the rows before `row`, which is at most their number. */
Value *total_before(Builder *builder, Field *field, Value *row);
/* The texts of the run end to end, less the first `skipped` bytes. Sets their `length`. */
Value *texts_of_run(Builder *builder, Field *field, Run run, Value *skipped, Value **length);

/* `keys` are as TreeKind says, but the flag may be null. Gives the type of the first. */
Value *combine_run(Builder *builder, TreeKind kind, FieldList keys, Run run);
/* The kind that finds the greatest of the field. */
TreeKind tree_of_maxima(const Field *field);
/* The first row of the run whose field is at least `bound`, or else its end. */
Value *find_reaching(Builder *builder, Field *field, Run run, Value *bound);

/* All rows, as the same tree counts them. */
Run whole_run(Builder *builder, Field *field);
/* Of all the rows of the keys' buffer. */
State *find_order(Module *module, FieldList keys, const bool *descending);
/* The row that `number` others of the run precede, in a stable order by the keys. Or else 0. */
Value *find_nth(Builder *builder, FieldList keys, const bool *descending, Run run, Value *number);

/* These are for a field that ascends within the run. The first is as above, unless it is `strict`.
 */
Value *find_sorted(Builder *builder, Field *field, Run run, Value *bound, bool strict);
Run find_equal(Builder *builder, Field *field, Run run, Value *value);

/* An integer that orders the other way. */
Value *emit_reversed(Builder *builder, Value *value);
