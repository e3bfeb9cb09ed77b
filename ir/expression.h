/* Typed scalar expressions of the plan. Expressions are immutable and may be
 * shared; a rewrite builds new ones. */
#pragma once

#include "ir/source.h"
#include "support/arena.h"

/* A column is an identity, not a position: one operator defines it, and
 * everything above may read it. */
typedef struct {
    int id; /* dense within the query */
    const char *name;
    Type type;
    TableSource *table; /* for a stored column that a scan or a fetch defines */
    int ordinal;        /* its position in that table */
    Span span; /* where a select list has it or, if the passes are traced, SQL first does */

    /* What the passes have found out about its definition, and remember. */
    enum { NULLABILITY_UNKNOWN, NEVER_NULL, NULLABLE } nullability;
    double distinct;
} Column;

typedef LIST(Column *) ColumnList;

/* For a column that has a table. */
static inline ColumnFacts *column_facts(const Column *column)
{
    return &column->table->columns[column->ordinal].facts;
}

typedef enum {
#define FUNCTION(identifier, ...) FUNCTION_##identifier,
#include "ir/functions.def"
#undef FUNCTION
    FUNCTION_COUNT
} Function;

typedef struct {
    const char *name;
    const char *signature;
    bool strict;  /* NULL whenever an argument is */
    bool partial; /* may be NULL although no argument is */
} FunctionInfo;

extern const FunctionInfo function_info[FUNCTION_COUNT];

typedef struct {
    bool descending, nulls_first;
} Direction;

typedef LIST(Direction) DirectionList;

/* All but FIRST and LAST skip the rows where their first argument is NULL, and all
 * but COUNT give NULL when they see no row. */
typedef enum {
    AGGREGATE_COUNT, /* BIGINT; without an argument it counts rows */
    AGGREGATE_SUM,   /* integers to HUGEINT, DECIMAL to DECIMAL(38,s), DOUBLE and arrays as they are
                      */
    AGGREGATE_AVERAGE, /* an integer, DECIMAL or DOUBLE, to DOUBLE; an array as it is */
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_ANY, /* one of the values */

    /* The rest must see their group whole. `expand-aggregates` leaves only those that choose a row.
     * Where they speak of order, it is that of their sort keys, and then of their input. */

    /* (x, y), DOUBLEs that are NULL together: the sum of (x - avg(x)) * (y - avg(y)). */
    AGGREGATE_COMOMENT,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    /* (value, q), for a DOUBLE or DECIMAL q from 0 to 1 that reads no column. Of n values
     * in order, numbered from 0, they give number max(n - floor(n - n * q), 1) - 1,
     * floor((n - 1) * q) and ceil((n - 1) * q). */
    AGGREGATE_QUANTILE,
    AGGREGATE_QUANTILE_BELOW,
    AGGREGATE_QUANTILE_ABOVE,
    /* (text, separator): the texts in order, each but the first after its own
     * separator, which is not NULL. */
    AGGREGATE_CONCATENATE,
} Aggregate;

typedef enum {
    WINDOW_ROW_NUMBER, /* these three are BIGINTs from 1 */
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    /* (value, BIGINT distance, default): the value so many rows ahead in the
     * partition, or behind if it is negative. NULL if the distance is. */
    WINDOW_SHIFT,

    /* The rest have a frame. Their last two arguments are its offsets. */

    /* (value, BIGINT n): the value in row n of the frame, where 1 is its first
     * and -1 its last. NULL if there is no such row. */
    WINDOW_NTH,
    WINDOW_AGGREGATE, /* (an EXPRESSION_AGGREGATE) */
    /* For the passes: where the row stands among all of the operator's rows, where
     * its frame starts, and where the first row after its frame stands. */
    WINDOW_POSITION,
    WINDOW_FRAME_START,
    WINDOW_FRAME_END,
} WindowFunction;

typedef enum { EDGE_UNBOUNDED, EDGE_CURRENT, EDGE_OFFSET } FrameEdge;

/* Which rows of its partition a row sees. Both edges are included.
 *
 * The offset of ROWS and GROUPS is a BIGINT, negative for PRECEDING, and never
 * NULL. That of RANGE is the very value of the one sort key at that edge, in the
 * key's type, and is NULL where the key is. An edge without an offset has a NULL constant. */
typedef struct {
    enum { FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } unit;
    FrameEdge start, end;
} Frame;

typedef enum {
    EXPRESSION_COLUMN,
    EXPRESSION_CONSTANT,
    EXPRESSION_CALL,
    EXPRESSION_AGGREGATE, /* only at the top of an expression of PLAN_AGGREGATE, or in a window */
    EXPRESSION_WINDOW,    /* only at the top of an expression of PLAN_WINDOW */
} ExpressionKind;

typedef struct Expression Expression;
typedef LIST(Expression *) ExpressionList;

/* A function that the passes cannot see into. Its body reads only its parameters, which no operator
 * defines. The first are its variables: DOUBLEs and arrays, by which it is differentiated. */
typedef struct {
    ColumnList parameters;
    size_t variable_count;
    Expression *body; /* a DOUBLE */
} Lambda;

struct Expression {
    ExpressionKind kind;
    Type type;
    Span span;

    Column *column;

    Scalar value; /* text comes from arena_copy_text */
    bool is_null;
    bool is_parameter;    /* the value reaches kernels as an argument, and shapes no code */
    int parameter_number; /* from 1 among the statement's, or 0 for one that the planner made */
    bool is_unbound;      /* the value is not known until the program runs */

    Function function;
    Aggregate aggregate;
    ExpressionList arguments;
    bool distinct;      /* of an aggregate: over all of its arguments, sort keys too */
    Expression *filter; /* of an aggregate, or null */
    /* Of an aggregate: one for each of its sort keys, which are its last arguments. */
    DirectionList directions;

    const Lambda *lambda; /* of a DERIVATIVE */
    size_t variable;
    const struct Routine *routine; /* of a ROUTINE */

    WindowFunction window;
    Frame frame;
    bool ignores_nulls; /* SHIFT and NTH count only the rows where their value is not NULL */

    enum { FALLIBILITY_UNKNOWN, INFALLIBLE, FALLIBLE } fallibility; /* remembered by the passes */
};

Expression *expression_column(Arena *arena, Column *column);
Expression *expression_constant(Arena *arena, Type type, Scalar value);
Expression *expression_integer(Arena *arena, Type type, Int128 value);
Expression *expression_null(Arena *arena, Type type);
Expression *expression_call(Arena *arena, Function function, Type type, ExpressionList arguments);
Expression *expression_unary(Arena *arena, Function function, Type type, Expression *operand);
Expression *expression_binary(Arena *arena, Function function, Type type, Expression *left,
                              Expression *right);
/* A BOOLEAN call: a comparison, AND or OR. */
Expression *expression_test(Arena *arena, Function function, Expression *left, Expression *right);
/* Returns the operand itself if it has the type. */
Expression *expression_cast(Arena *arena, Expression *operand, Type type);
/* A call of ORDINAL. */
Expression *expression_ordinal(Arena *arena, Expression *value, int side);
Expression *expression_derivative(Arena *arena, const Lambda *lambda, size_t variable,
                                  ExpressionList arguments);
/* Each argument has the type of its parameter. The routine must last as long as the plan. */
Expression *expression_routine(Arena *arena, const struct Routine *routine,
                               ExpressionList arguments);
/* `argument` is null for count(*). */
Expression *expression_aggregate(Arena *arena, Aggregate aggregate, Type type,
                                 Expression *argument);
/* The type of an AGGREGATE_SUM. */
Type sum_type(Type addend);
/* A call of a function without a frame, or with the whole partition as its frame. */
Expression *expression_window(Arena *arena, WindowFunction function, Type type,
                              ExpressionList arguments);
/* Gives it another frame. An offset is null unless its edge is EDGE_OFFSET. */
void window_set_frame(Expression *window, Frame frame, Expression *start, Expression *end);
Expression *window_offset(const Expression *window, bool of_end);
bool window_has_frame(const Expression *window);
/* The AND or OR of the terms: the term itself for one, TRUE or FALSE for none. */
Expression *expression_connect(Arena *arena, Function connective, ExpressionList terms);

/* A view of part of a list. Pushing onto it makes a copy. */
ExpressionList expression_slice(ExpressionList list, size_t first, size_t count);

/* The name of a call's function or routine. */
const char *called_name(const Expression *call);
bool expression_is_call(const Expression *expression, Function function);
/* What a call of OR_NULL tries. */
Expression tried_call(const Expression *or_null);
/* Whether it is the array or blob that the catalog keeps for a macro. */
bool is_macro_value(const Expression *expression);
bool has_unbound_parameter(const Expression *expression);
bool directions_equal(DirectionList left, DirectionList right);
/* Compares structure, and ignores positions. */
bool expression_equal(const Expression *left, const Expression *right);
/* Whether the list has an equal one. */
bool expression_listed(ExpressionList list, const Expression *wanted);
/* Appends the terms of nested calls of `connective`, or the expression itself. */
void expression_split(Arena *arena, Expression *expression, Function connective,
                      ExpressionList *terms);
