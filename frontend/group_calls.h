/* Calls that see many rows: aggregates and window functions.
 *
 * The plan has only a few of each. Every function that users can name is a
 * composition: it adds some of those few to an operator, as its parts, and gives
 * an expression over their columns. An aggregate's composition does not know
 * whether that operator groups or is a window, and so it serves both. */
#pragma once

#include "frontend/vocabulary.h"

typedef struct {
    ExpressionList keys;
    DirectionList directions;
} Ordering;

/* A frame with its offsets, each null unless its edge is EDGE_OFFSET. */
typedef struct {
    Frame shape;
    Expression *start, *end;
} BoundFrame;

/* A call whose operands are bound. A composition changes its own copy as its parts require. */
typedef struct {
    Arena *arena;
    Query *query;
    const char *name;
    Span span;
    ExpressionList arguments;
    bool distinct, ignores_nulls;
    Expression *filter;
    Ordering order;

    Plan *plan;       /* the PLAN_AGGREGATE or PLAN_WINDOW that gets the parts */
    BoundFrame frame; /* of a window; a zeroed one is the whole partition */
} GroupCall;

/* Gives null if the arguments do not suit it. */
typedef Expression *Composition(GroupCall call);

enum {
    TAKES_ORDER = 1 << 0,        /* ORDER BY among the arguments can change the result */
    TAKES_IGNORE_NULLS = 1 << 1, /* in a window */
};

/* The last two are as in ir/functions.def, but only for the reference. */
typedef struct {
    const char *name;
    Composition *compose;
    size_t least_arguments, most_arguments;
    unsigned options;
    const char *signature, *description;
} GroupFunction;

/* Each table ends with a null name. Those of aggregates are listed up to a null. */
extern const GroupFunction basic_aggregates[], ordered_aggregates[], statistical_aggregates[];
extern const GroupFunction *const aggregate_tables[];
extern const GroupFunction window_functions[];
extern const Synonym group_synonyms[];

/* Each takes a name in lower case, and gives null if it knows none such. */
const GroupFunction *find_aggregate(const char *name);
const GroupFunction *find_window_function(const char *name);
NameList group_function_names(Arena *arena);
/* Fails if the arguments do not suit the function. */
Expression *compose_call(const GroupFunction *function, GroupCall call);

/* Each adds a part unless the operator has it, and gives a read of its column.
 * An aggregate gets the call's DISTINCT, filter and order; both get its frame. */
Expression *aggregate_part(const GroupCall *call, Aggregate aggregate, Type type,
                           ExpressionList arguments);
Expression *window_part(const GroupCall *call, WindowFunction function, Type type,
                        ExpressionList arguments);
/* Counts rows if `value` is null. */
Expression *count_part(const GroupCall *call, Expression *value);
Expression *sum_part(const GroupCall *call, Expression *value);

/* Leaves out the rows where `value` is NULL. */
void skip_nulls(GroupCall *call, Expression *value);

/* The compositions that two tables share. */
Composition first_value, last_value;

/* A function or operator with one operand, and one with two, by name. */
Expression *apply_to(const GroupCall *call, const char *name, Expression *operand);
Expression *combine(const GroupCall *call, const char *name, Expression *left, Expression *right);
/* CASE, with NULL for a null `otherwise`. */
Expression *when(const GroupCall *call, Expression *condition, Expression *chosen,
                 Expression *otherwise);
Expression *is_not_null(Arena *arena, Expression *value, Span span);
/* `value`, or an error with that message where the condition is FALSE. */
Expression *require(Arena *arena, Expression *value, Expression *condition, const char *message,
                    Span span);
/* The integer behind a decimal or a time, as a value of another type that holds it. */
Expression *relabel(const GroupCall *call, Expression *value, Type type);
/* As `convert`, but a literal stays a constant. */
Expression *as_bigint(Arena *arena, Expression *value);
/* Of a BIGINT. A literal stays a constant. */
Expression *negated(Arena *arena, Expression *value);
/* A date or a time in a type that counts microseconds, or null for any other value. */
Expression *as_microseconds(Arena *arena, Expression *value);
/* Whether the value is a number or a bare NULL. */
bool may_be_number(const Expression *value);
bool reads_columns(const Expression *expression);
/* The column that the operator defines as this expression, from position `first` to `end`. */
Column *find_defined(const Plan *plan, size_t first, size_t end, const Expression *expression);
