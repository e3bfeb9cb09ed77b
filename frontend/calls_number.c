/* The calls on numbers that are more than a row of ir/functions/number.def. */

#include "frontend/vocabulary.h"

static Expression *add_or_multiply(Arena *arena, const char *name, ExpressionList arguments,
                                   Span span)
{
    if (arguments.count == 1 && name[0] == '+') {
        Type type = arguments.items[0]->type;
        return is_number(type) || type.kind == TYPE_NULL ? arguments.items[0] : NULL;
    }
    Expression *call = try_overloads(arena, name, arguments, span);
    if (call || arguments.count != 2)
        return call;
    return try_overloads(arena, name, ARGUMENTS(arena, arguments.items[1], arguments.items[0]),
                         span);
}

static Expression *quotient(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    Expression *call = try_overloads(arena, name, arguments, span);
    return call ? call : try_overloads(arena, "/", arguments, span);
}

static Expression *floor_or_ceiling(Arena *arena, const char *name, ExpressionList arguments,
                                    Span span)
{
    Expression *call = try_overloads(arena, name, arguments, span);
    if (call && type_is_integer(call->type))
        return convert(arena, call->arguments.items[0], TYPE(DOUBLE));
    if (call)
        call->type.scale = 0;
    return call;
}

/* A cast rounds only at the point, so the point moves left and back again. */
static Expression *round_to_tens(Arena *arena, Expression *value, int zeros, Span span)
{
    Type whole = type_decimal(DECIMAL_DIGIT_LIMIT, 0);
    Expression *fraction = expression_integer(arena, type_decimal(DECIMAL_DIGIT_LIMIT, zeros), 1);
    Expression *rounded = convert(arena, operate(arena, "*", value, fraction, span), whole);
    return operate(arena, "*", rounded, expression_integer(arena, whole, power_of_ten(zeros)),
                   span);
}

static Expression *round_exact(Arena *arena, Expression *value, const Expression *digits, Span span)
{
    Type type = value->type;
    if (digits && digits->is_null)
        return expression_null(arena, type);
    if (digits && !is_integer_literal(digits))
        fail(arena, ERROR_UNSUPPORTED, digits->span,
             "rounding %s to digits that are not an integer constant is not supported",
             type_name(type).text);

    Int128 count = digits ? digits->value.integer : 0;
    if (count <= type.scale - DECIMAL_DIGIT_LIMIT && count < 0)
        fail(arena, ERROR_UNSUPPORTED, span, "rounding this far before the point is not supported");
    if (count < 0)
        value = round_to_tens(arena, value, (int)-count, span);
    type.scale = (uint8_t)MIN(MAX(count, 0), type.scale);
    return convert_explicitly(arena, FUNCTION_CAST, value, type, span);
}

static Expression *round_number(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    if (arguments.count < 1 || arguments.count > 2)
        return NULL;
    Type type = arguments.items[0]->type;
    if (type_is_exact(type))
        return round_exact(arena, arguments.items[0], arguments.count == 2 ? LAST(arguments) : NULL,
                           span);
    Expression *call = try_overloads(arena, name, arguments, span);
    return call && type.kind == TYPE_FLOAT ? convert(arena, call, type) : call;
}

static const NamedRule rules[] = {
    {.name = "+", .rule = add_or_multiply},
    {.name = "*", .rule = add_or_multiply},
    {.name = "//", .rule = quotient},
    {"round", round_number, "NUMBER, INTEGER = 0 -> NUMBER",
     "round(x, digits): Rounded to that many digits after the point, halves away from zero"},
    {.name = "floor", .rule = floor_or_ceiling},
    {.name = "ceil", .rule = floor_or_ceiling},
    {0},
};

static const Synonym synonyms[] = {
    {"ceiling", "ceil"},
    {"mod", "%"},
    {0},
};

static const char *const unsupported[] = {"acos",  "asin",     "atan",  "atan2", "cbrt",  "cos",
                                          "exp",   "isfinite", "isinf", "isnan", "ln",    "log",
                                          "log10", "log2",     "pi",    "pow",   "power", "random",
                                          "sign",  "sin",      "tan",   "trunc", NULL};

const Vocabulary number_vocabulary = {rules, synonyms, unsupported};
