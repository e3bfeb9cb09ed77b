/* Builds calls. Most functions are a row of ir/functions.def and need nothing
 * here. This file holds the rest: other names for those rows, and functions
 * that are composed from them or whose type a signature cannot state. */

#include "frontend/calls.h"
#include "support/names.h"
#include "templates/interval.h"

#include <string.h>

typedef struct {
    const char *name, *meaning;
} Synonym;

/* clang-format off */
static const Synonym synonyms[] = {
    {"btrim", "trim"},       {"ceiling", "ceil"},       {"char_length", "length"},
    {"character_length", "length"},                     {"datepart", "date_part"},
    {"datetrunc", "date_trunc"}, {"dayofmonth", "day"}, {"ifnull", "coalesce"},
    {"instr", "strpos"},     {"lcase", "lower"},        {"len", "length"},
    {"mod", "%"},            {"octet_length", "strlen"}, {"position", "strpos"},
    {"prefix", "starts_with"}, {"substr", "substring"}, {"suffix", "ends_with"},
    {"ucase", "upper"},      {"weekday", "dayofweek"},  {"weekofyear", "week"},
};

/* The function behind each part of EXTRACT. A part may end in an extra "s". */
static const Synonym date_parts[] = {
    {"year", "year"},       {"y", "year"},        {"yr", "year"},         {"isoyear", "isoyear"},
    {"quarter", "quarter"}, {"month", "month"},   {"mon", "month"},       {"week", "week"},
    {"w", "week"},          {"weekofyear", "week"}, {"day", "day"},       {"d", "day"},
    {"dayofmonth", "day"},  {"dayofweek", "dayofweek"}, {"dow", "dayofweek"},
    {"weekday", "dayofweek"}, {"isodow", "isodow"}, {"dayofyear", "dayofyear"},
    {"doy", "dayofyear"},   {"hour", "hour"},     {"h", "hour"},          {"hr", "hour"},
    {"minute", "minute"},   {"min", "minute"},    {"second", "second"},   {"sec", "second"},
    {"s", "second"},
};

static const char *const unsupported_date_parts[] = {
    "century", "decade", "epoch", "era", "julian", "microsecond", "microseconds", "millennium",
    "millisecond", "milliseconds", "timezone", "yearweek",
};

/* Well-known functions, so that their absence is not taken for a typing mistake. */
static const char *const unsupported_functions[] = {
    "acos", "age", "approx_count_distinct", "arg_max", "arg_min", "array_agg", "ascii", "asin",
    "atan", "atan2", "bit_and", "bit_or", "bool_and", "bool_or", "cbrt", "chr", "concat_ws", "corr",
    "cos", "count_if", "covar_pop", "covar_samp", "date_add", "date_diff", "date_sub",
    "datediff", "dayname", "epoch", "epoch_ms", "exp", "first", "format", "group_concat",
    "grouping", "hash", "isfinite", "isinf", "isnan", "last", "last_day", "list", "ln", "log",
    "log10", "log2", "lpad", "make_timestamp", "md5", "median", "mode", "monthname", "now", "pi",
    "pow", "power", "printf", "product", "quantile", "quantile_cont", "quantile_disc", "random",
    "regexp_extract", "regexp_matches", "regexp_replace", "repeat", "reverse", "row",
    "rpad", "sign", "sin", "split_part", "stddev", "stddev_pop", "stddev_samp", "strftime",
    "string_agg", "strptime", "tan", "to_timestamp", "today", "translate", "trunc", "unnest",
    "var_pop", "var_samp", "variance",
};

/* Each is the shortest start that all spellings of the unit share. */
static const struct {
    const char *start;
    int32_t months, days;
    int64_t microseconds;
} interval_units[] = {
    {"millenni", 12000, 0, 0}, {"centur", 1200, 0, 0}, {"decade", 120, 0, 0}, {"year", 12, 0, 0},
    {"quarter", 3, 0, 0},      {"month", 1, 0, 0},     {"week", 0, 7, 0},     {"day", 0, 1, 0},
    {"hour", 0, 0, 3600000000}, {"minute", 0, 0, 60000000}, {"second", 0, 0, 1000000},
    {"millisecond", 0, 0, 1000}, {"microsecond", 0, 0, 1},
};
/* clang-format on */

ExpressionList collect_arguments(Arena *arena, Expression *const *until_null)
{
    ExpressionList arguments = {0};
    for (; *until_null; until_null++)
        PUSH(arena, arguments, *until_null);
    return arguments;
}

Expression *make_call(Arena *arena, Function function, Type type, ExpressionList arguments,
                      Span span)
{
    Expression *call = expression_call(arena, function, type, arguments);
    call->span = span;
    return call;
}

Expression *make_not(Arena *arena, Expression *operand, Span span)
{
    return make_call(arena, FUNCTION_NOT, TYPE(BOOLEAN), ARGUMENTS(arena, operand), span);
}

Expression *make_comparison(Arena *arena, Function function, ExpressionList operands, Span span)
{
    bool orders = function == FUNCTION_LESS || function == FUNCTION_LESS_EQUAL ||
                  function == FUNCTION_GREATER || function == FUNCTION_GREATER_EQUAL;
    unify(arena, operands, orders ? MIX_ORDER : MIX_EQUALITY, span);
    return make_call(arena, function, TYPE(BOOLEAN), operands, span);
}

Expression *make_case(Arena *arena, ExpressionList arguments, Span span)
{
    ExpressionList results = ARGUMENTS(arena, LAST(arguments));
    for (size_t index = 1; index < arguments.count; index += 2)
        PUSH(arena, results, arguments.items[index]);
    Type type = unify(arena, results, MIX_VALUES, span);

    LAST(arguments) = results.items[0];
    for (size_t index = 1; index < arguments.count; index += 2) {
        arguments.items[index - 1] = convert(arena, arguments.items[index - 1], TYPE(BOOLEAN));
        arguments.items[index] = results.items[index / 2 + 1];
    }
    return make_call(arena, FUNCTION_CASE, type, arguments, span);
}

static Expression *operate(Arena *arena, const char *symbol, Expression *left, Expression *right,
                           Span span)
{
    return call_by_name(arena, symbol, ARGUMENTS(arena, left, right), span);
}

static Expression *integer(Arena *arena, int64_t value)
{
    return expression_integer(arena, TYPE(BIGINT), value);
}

static bool spells_integer(const Expression *expression)
{
    if (!is_text_literal(expression) || expression->is_parameter || expression->is_null)
        return false;
    const char *text = expression->value.text.bytes;
    return text[strspn(text, "+-0123456789")] == '\0';
}

/* A fraction of a second counts, and a fraction of any longer unit does not. */
Expression *make_interval(Arena *arena, Expression *count, const char *unit, Span span)
{
    const char *name = name_in_lower_case(arena, unit);
    size_t row = 0;
    while (strncmp(name, interval_units[row].start, strlen(interval_units[row].start)) != 0)
        row++;
    int64_t microseconds = interval_units[row].microseconds;

    if (!type_is_integer(count->type) && !spells_integer(count)) {
        count = convert(arena, count, TYPE(DOUBLE));
        if (microseconds > 1 && microseconds <= 1000000) {
            count = operate(arena, "*", count, integer(arena, microseconds), span);
            microseconds = 1;
        } else {
            Expression *fraction = operate(arena, "%", count, integer(arena, 1), span);
            count = operate(arena, "-", count, fraction, span);
        }
    }
    Int128 one = interval_pack(interval_units[row].months, interval_units[row].days, microseconds);
    return operate(arena, "*", expression_integer(arena, TYPE(INTERVAL), one),
                   convert(arena, count, TYPE(BIGINT)), span);
}

/* Each rule below gives the call, or null if the arguments do not suit it. */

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

static Expression *concatenate(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    FOR_EACH (argument, arguments)
        arguments.items[argument_index] = convert(arena, argument, TYPE(TEXT));
    return try_overloads(arena, name, arguments, span);
}

/* Skips NULLs. The tree is balanced, so that a long list is not a deep one. */
static Expression *concat(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    if (arguments.count == 0)
        return NULL;
    if (arguments.count == 1)
        return operate(arena, "coalesce", convert(arena, arguments.items[0], TYPE(TEXT)),
                       text_constant(arena, ""), span);
    size_t half = arguments.count / 2;
    ExpressionList front = {.items = arguments.items, .count = half};
    ExpressionList back = {.items = arguments.items + half, .count = arguments.count - half};
    return operate(arena, "||", concat(arena, name, front, span), concat(arena, name, back, span),
                   span);
}

static Expression *if_else(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    (void)name;
    return arguments.count == 3 ? make_case(arena, arguments, span) : NULL;
}

static Expression *null_if(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    (void)name;
    if (arguments.count != 2)
        return NULL;
    Expression *value = arguments.items[0];
    Expression *equal = make_comparison(arena, FUNCTION_EQUAL, arguments, span);
    return make_case(arena, ARGUMENTS(arena, equal, expression_null(arena, TYPE(NULL)), value),
                     span);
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

static Expression *date_part(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    if (arguments.count != 2)
        return NULL;
    const Expression *first = arguments.items[0];
    if (!is_text_literal(first) || first->is_null)
        fail(arena, ERROR_UNSUPPORTED, first->span,
             "%s with a part that is not a string constant is not supported", name);

    const char *part = name_in_lower_case(arena, first->value.text.bytes);
    NameList known = {0};
    for (size_t index = 0; index < COUNT_OF(date_parts); index++) {
        size_t length = strlen(date_parts[index].name);
        if (strncmp(part, date_parts[index].name, length) == 0 &&
            (!part[length] || strcmp(part + length, "s") == 0))
            return call_by_name(arena, date_parts[index].meaning, ARGUMENTS(arena, LAST(arguments)),
                                span);
        PUSH(arena, known, date_parts[index].name);
    }
    if (is_listed(part, unsupported_date_parts, COUNT_OF(unsupported_date_parts)))
        fail(arena, ERROR_UNSUPPORTED, first->span, "the date part \"%s\" is not supported", part);
    fail_for_name(arena, first->span, part, known, "there is no date part \"%s\"", part);
}

typedef Expression *Rule(Arena *arena, const char *name, ExpressionList arguments, Span span);

static const struct {
    const char *name;
    Rule *rule;
} rules[] = {
    {"+", add_or_multiply},      {"*", add_or_multiply},     {"//", quotient},
    {"||", concatenate},         {"concat", concat},         {"if", if_else},
    {"nullif", null_if},         {"round", round_number},    {"date_part", date_part},
    {"floor", floor_or_ceiling}, {"ceil", floor_or_ceiling},
};

static bool is_same(const char *left, const char *right)
{
    return left[0] == right[0] && strcmp(left, right) == 0;
}

static const char *canonical_name(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(synonyms); index++)
        if (is_same(name, synonyms[index].name))
            return synonyms[index].meaning;
    return name;
}

static Rule *find_rule(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(rules); index++)
        if (is_same(name, rules[index].name))
            return rules[index].rule;
    return NULL;
}

Expression *call_by_name(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    name = canonical_name(name);
    Rule *rule = find_rule(name);
    Expression *call = (rule ? rule : try_overloads)(arena, name, arguments, span);
    if (!call)
        fail_for_arguments(arena, name, arguments, span);
    return call;
}

void check_function_name(Arena *arena, const char *name, NameList other_names, Span span)
{
    name = canonical_name(name);
    for (Function function = 0; function < FUNCTION_COUNT; function++)
        if (is_same(name, function_info[function].name))
            return;
    if (find_rule(name))
        return;
    if (is_same(name, "rollup") || is_same(name, "cube"))
        fail(arena, ERROR_UNSUPPORTED, span, "%s is not supported",
             name[0] == 'r' ? "ROLLUP" : "CUBE");
    if (is_listed(name, unsupported_functions, COUNT_OF(unsupported_functions)))
        fail(arena, ERROR_UNSUPPORTED, span, "the function \"%s\" is not supported", name);

    for (Function function = 0; function < FUNCTION_COUNT; function++)
        if (function_info[function].name[0] >= 'a')
            PUSH(arena, other_names, function_info[function].name);
    for (size_t index = 0; index < COUNT_OF(rules); index++)
        PUSH(arena, other_names, rules[index].name);
    for (size_t index = 0; index < COUNT_OF(synonyms); index++)
        PUSH(arena, other_names, synonyms[index].name);
    fail_for_name(arena, span, name, other_names, "there is no function \"%s\"", name);
}
