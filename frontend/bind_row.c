/* Compares rows such as (a, b). A row is no value of its own: each comparison is
 * spelled out over its values, with nested rows laid flat.
 *
 * Between two written rows, DuckDB's rule holds: a NULL equals a NULL, and is greater
 * than any value. Against the rows of a subquery, a NULL is unknown, as in the standard. */

#include "frontend/binder.h"

static void add_values(const Scope *scope, const Ast *node, ExpressionList *values)
{
    if (node->kind != AST_ROW) {
        PUSH(scope->arena, *values, bind_expression(scope, node));
        return;
    }
    FOR_EACH (item, node->items)
        add_values(scope, item, values);
}

ExpressionList bind_row_values(const Scope *scope, const Ast *node)
{
    ExpressionList values = {0};
    add_values(scope, node, &values);
    return values;
}

static void check_shapes(Arena *arena, const Ast *left, const Ast *right)
{
    if ((left->kind == AST_ROW) != (right->kind == AST_ROW))
        fail(arena, ERROR_QUERY, right->span, "cannot compare a row with a single value");
    if (left->kind != AST_ROW)
        return;
    if (left->items.count != right->items.count)
        fail(arena, ERROR_QUERY, right->span, "cannot compare rows of %zu and %zu values",
             left->items.count, right->items.count);
    FOR_EACH (item, left->items)
        check_shapes(arena, item, right->items.items[item_index]);
}

static Expression *compare(Arena *arena, Function function, Expression *left, Expression *right,
                           Span span)
{
    return make_comparison(arena, function, ARGUMENTS(arena, left, right), span);
}

static Expression *all_pairs(Arena *arena, Function equality, ExpressionList left,
                             ExpressionList right, Span span)
{
    ExpressionList terms = {0};
    FOR_EACH (value, left)
        PUSH(arena, terms, compare(arena, equality, value, right.items[value_index], span));
    return expression_connect(arena, FUNCTION_AND, terms);
}

/* The first pair that is not known to be equal decides. */
static Expression *precedes(Binder *binder, Function equality, ExpressionList left,
                            ExpressionList right, bool if_equal, Span span)
{
    Arena *arena = binder->arena;
    Expression *yes = expression_integer(arena, TYPE(BOOLEAN), true);
    ExpressionList arguments = {0};
    FOR_EACH (value, left) {
        Expression *other = right.items[value_index];
        Expression *is_equal = compare(arena, equality, value, other, span);
        Expression *is_less = compare(arena, FUNCTION_LESS, value, other, span);
        if (equality == FUNCTION_NOT_DISTINCT)
            is_less = operate(arena, "coalesce", is_less, is_not_null(arena, value, span), span);
        else
            is_equal = compare(arena, FUNCTION_NOT_DISTINCT, is_equal, yes, span);
        count_repetition(binder, is_less, span);
        PUSH(arena, arguments, make_not(arena, is_equal, span));
        PUSH(arena, arguments, is_less);
    }
    PUSH(arena, arguments, expression_integer(arena, TYPE(BOOLEAN), if_equal));
    return make_case(arena, arguments, span);
}

Expression *make_row_comparison(Binder *binder, Function function, Function equality,
                                ExpressionList left, ExpressionList right, Span span)
{
    Arena *arena = binder->arena;
    switch (function) {
    case FUNCTION_LESS: return precedes(binder, equality, left, right, false, span);
    case FUNCTION_LESS_EQUAL: return precedes(binder, equality, left, right, true, span);
    case FUNCTION_GREATER: return precedes(binder, equality, right, left, false, span);
    case FUNCTION_GREATER_EQUAL: return precedes(binder, equality, right, left, true, span);
    case FUNCTION_NOT_EQUAL:
        return make_not(arena, all_pairs(arena, equality, left, right, span), span);
    default: return all_pairs(arena, equality, left, right, span);
    }
}

bool compares_rows(const Ast *node)
{
    if (node->kind != AST_COMPARISON && node->kind != AST_BETWEEN && node->kind != AST_IN)
        return false;
    FOR_EACH (item, node->items)
        if (item->kind == AST_ROW)
            return true;
    return false;
}

/* Compares the first row of `values`, where each has `width`, with a later one. */
static Expression *compare_with(Binder *binder, Function function, ExpressionList values,
                                size_t width, size_t row, Span span)
{
    ExpressionList first = expression_slice(values, 0, width);
    for (size_t index = 0; row > 1 && index < width; index++)
        if (first.items[index]->arguments.count > 0)
            count_repetition(binder, first.items[index], span);
    return make_row_comparison(binder, function, FUNCTION_NOT_DISTINCT, first,
                               expression_slice(values, row * width, width), span);
}

static void unify_columns(Arena *arena, ExpressionList values, size_t width, Span span)
{
    for (size_t first = 0; first < width; first++) {
        ExpressionList column = {0};
        for (size_t index = first; index < values.count; index += width)
            PUSH(arena, column, values.items[index]);
        unify(arena, column, MIX_EQUALITY, span);
        FOR_EACH (value, column)
            values.items[first + value_index * width] = value;
    }
}

static Expression *row_in_list(const Scope *scope, ExpressionList values, size_t width,
                               Reads before, Span span)
{
    Arena *arena = scope->arena;
    unify_columns(arena, values, width, span);
    Expression *joined =
        join_with_values(scope, FUNCTION_NOT_DISTINCT, values, width, before, span);
    if (joined)
        return joined;
    ExpressionList terms = {0};
    for (size_t row = 1; row * width < values.count; row++)
        PUSH(arena, terms, compare_with(scope->binder, FUNCTION_EQUAL, values, width, row, span));
    return expression_connect(arena, FUNCTION_OR, terms);
}

Expression *bind_row_comparison(const Scope *scope, const Ast *node)
{
    Binder *binder = scope->binder;
    Reads before = reads_of(scope);
    ExpressionList values = {0};
    FOR_EACH (item, node->items) {
        check_shapes(scope->arena, node->items.items[0], item);
        add_values(scope, item, &values);
    }
    size_t width = values.count / node->items.count;
    check_column_count(scope->arena, width, node->span);

    if (node->kind == AST_IN)
        return row_in_list(scope, values, width, before, node->span);
    if (node->kind == AST_COMPARISON)
        return compare_with(binder, node->function, values, width, 1, node->span);
    return operate(scope->arena, "AND",
                   compare_with(binder, FUNCTION_GREATER_EQUAL, values, width, 1, node->span),
                   compare_with(binder, FUNCTION_LESS_EQUAL, values, width, 2, node->span),
                   node->span);
}
