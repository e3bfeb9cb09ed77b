/* Who reads and offers which columns, and ways to rename and share them. */
#pragma once

#include "ir/plan.h"

/* A zeroed set with an arena is empty. */
typedef struct {
    Arena *arena;
    uint64_t *words;
    size_t word_count;
} ColumnSet;

void set_add(ColumnSet *set, const Column *column);
bool set_contains(const ColumnSet *set, const Column *column);
ColumnSet set_of(Arena *arena, ColumnList columns);

/* Adds the columns that the expression reads. A null expression reads none. */
void add_reads(ColumnSet *set, const Expression *expression);
/* The same, as a list without repeats. */
ColumnList list_reads(Arena *arena, const Expression *expression);
bool reads_any(const Expression *expression, const ColumnSet *set);
bool reads_only(const Expression *expression, const ColumnSet *set);
/* Whether the operator itself reads one of the columns. */
bool operator_reads_any(const Plan *plan, const ColumnSet *set);
/* Whether the operator or any below it does. */
bool plan_reads_any(const Plan *plan, const ColumnSet *set);

bool offers_right_columns(const Plan *plan);
ColumnList offered_columns(Arena *arena, const Plan *plan);
ColumnSet offered_set(Arena *arena, const Plan *plan);

/* Replaces columns[i] with expressions[i]. */
typedef struct {
    ColumnList columns;
    ExpressionList expressions;
} Substitution;

void substitution_add(Arena *arena, Substitution *substitution, Column *from, Column *to);
Expression *substitute(Arena *arena, Expression *expression, const Substitution *substitution);
ExpressionList substitute_all(Arena *arena, ExpressionList list, const Substitution *substitution);
/* In the operator itself. */
void substitute_in_operator(Arena *arena, Plan *plan, const Substitution *substitution);

/* Adds a key to an aggregate, and returns its column. */
Column *add_group_key(Query *query, Plan *aggregate, Expression *key);

/* Removes columns that are no keys from an aggregate, with their expressions. */
void drop_definitions(Plan *aggregate, const ColumnSet *columns);

/* Makes `plan` a shared plan. Returns a reader that offers the same columns. */
Plan *share_plan(Query *query, Plan *plan, const char *name);
/* Another reader of the same, with new columns. `renaming` gets the old and the new. */
Plan *read_again(Query *query, const Plan *reader, Substitution *renaming);
/* Counts the readers of each shared plan, and lists those that have any, in order. */
void collect_shared_plans(Query *query);

/* Replaces the main plan and each shared one with what `rewrite` makes of it. Shared
 * plans that it adds are not given to it. */
void rewrite_plans(Query *query, Plan *(*rewrite)(Query *, Plan *));
/* Replaces the operator's inputs likewise. */
void rewrite_inputs(Query *query, Plan *plan, Plan *(*rewrite)(Query *, Plan *));
