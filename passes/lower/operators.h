/* Lowers each operator to a few small pipelines, which read their inputs from
 * buffers and leave their rows in another. Fusion then removes the buffers that
 * nothing needs. */
#pragma once

#include "ir/plan.h"
#include "passes/lower/storage.h"

/* Rows in a state, and where each column lies in them. */
typedef struct {
    State *state;
    LIST(StoredColumn) columns;
} Relation;

/* The index of a join, once it is built. */
typedef struct {
    const Plan *join;
    ExpressionList keys;
    FieldList key_fields; /* of the buffer, for each of those */
    State *index;
} BuiltJoin;

typedef struct {
    const SharedPlan *shared;
    Relation relation;
} LoweredShared;

typedef struct {
    Query *query;
    Arena *arena;
    Module *module;
    State *parameters;
    LIST(BuiltJoin) joins;
    LIST(LoweredShared) shared;

    /* The pipeline being built, and the columns that its row has. */
    Row row;
    Builder *builder;
    ColumnList columns;
    ColumnList bound; /* those, and any that it has had */
} Lowering;

Relation lower_plan(Lowering *lowering, Plan *plan);
Relation lower_join(Lowering *lowering, Plan *plan);
Relation lower_aggregate(Lowering *lowering, Plan *plan);
void lower_sieve(Lowering *lowering, Sieve sieve);

/* Starts a pipeline over a state, with no columns. */
void begin_pipeline(Lowering *lowering, State *source);
/* Starts a pipeline over a relation, with its columns. */
void begin_scan(Lowering *lowering, const Relation *relation);
void end_pipeline(Lowering *lowering);

void bind_column(Lowering *lowering, Column *column, Operand operand);
/* Adds the columns of a relation's row. */
void bind_row(Lowering *lowering, const Relation *relation, Value *row);
void filter_by(Lowering *lowering, ExpressionList conditions);

/* A buffer for the row's columns as they are. With `all_nullable`, later writers may add NULLs. */
Relation declare_buffer(Lowering *lowering, const char *name, Plan *plan, bool all_nullable);
/* Ends the pipeline by appending its row. */
void end_with_append(Lowering *lowering, const Relation *buffer);
/* Both at once. */
Relation end_in_buffer(Lowering *lowering, const char *name, Plan *plan);
/* The same, with further values, whose fields are added to `fields`. */
Relation end_in_keyed_buffer(Lowering *lowering, const char *name, Plan *plan, ValueList keys,
                             FieldList *fields);
