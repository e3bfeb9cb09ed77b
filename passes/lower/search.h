/* The sort-based join: how its stored side is sorted, and how a row finds its candidates there. */
#pragma once

#include "passes/lower/operators.h"
#include "passes/plan/bands.h"

/* The `keys` of either side are those that must be equal, and then a value for each bound. */
typedef struct {
    Band band;
    FieldList fields;     /* of the sorted rows, for each key */
    ValueList built_keys; /* as they were before the sort */
} Search;

/* Ends the buffer, and replaces it with one of the same rows in order. Returns `search->fields`. */
FieldList sort_for_search(Lowering *lowering, Search *search, Plan *side, NewBuffer *buffer,
                          ValueList keys);
/* Sends the row on with each candidate. `index` is over the sorted rows, and has no keys. */
Value *emit_search(Builder *builder, const Search *search, State *index, ValueList keys);
