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
    TableSource *table; /* for a column that a scan defines */
    int ordinal;        /* its position in that table */

    /* What the passes have found out about its definition, and remember. */
    enum { NULLABILITY_UNKNOWN, NEVER_NULL, NULLABLE } nullability;
    double distinct;
} Column;

typedef LIST(Column *) ColumnList;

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

/* All but COUNT give NULL when they see no value. */
typedef enum {
    AGGREGATE_COUNT,   /* BIGINT; without an argument it counts rows */
    AGGREGATE_SUM,     /* integers to HUGEINT, DECIMAL to DECIMAL(38,s), DOUBLE to DOUBLE */
    AGGREGATE_AVERAGE, /* an integer, DECIMAL or DOUBLE, to DOUBLE */
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_ANY, /* one of the values that are not NULL */
} Aggregate;

typedef enum {
    EXPRESSION_COLUMN,
    EXPRESSION_CONSTANT,
    EXPRESSION_CALL,
    EXPRESSION_AGGREGATE, /* only at the top of an expression of PLAN_AGGREGATE */
} ExpressionKind;

typedef struct Expression Expression;
typedef LIST(Expression *) ExpressionList;

struct Expression {
    ExpressionKind kind;
    Type type;
    Span span;

    Column *column;

    Scalar value; /* text comes from arena_copy_text */
    bool is_null;
    bool is_parameter; /* the value reaches kernels as an argument, and shapes no code */

    int unbound_parameter; /* 1 plus its number, if its value is not known until the program runs */

    Function function;
    Aggregate aggregate;
    ExpressionList arguments;
    bool distinct;      /* of an aggregate */
    Expression *filter; /* of an aggregate, or null */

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
/* `argument` is null for count(*). */
Expression *expression_aggregate(Arena *arena, Aggregate aggregate, Type type,
                                 Expression *argument);
/* The AND or OR of the terms: the term itself for one, TRUE or FALSE for none. */
Expression *expression_connect(Arena *arena, Function connective, ExpressionList terms);

bool expression_is_call(const Expression *expression, Function function);
bool has_unbound_parameter(const Expression *expression);
/* Compares structure, and ignores positions. */
bool expression_equal(const Expression *left, const Expression *right);
/* Appends the terms of nested calls of `connective`, or the expression itself. */
void expression_split(Arena *arena, Expression *expression, Function connective,
                      ExpressionList *terms);
