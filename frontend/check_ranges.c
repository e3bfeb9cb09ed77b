/* Reads ranges off CHECK constraints, so that code compiled without data can
 * still use narrow types and dense tables.
 *
 * A row passes a constraint that is TRUE or NULL. So a range must hold every
 * value of the column for which the condition might not be FALSE, and whatever
 * is not understood here allows the type's whole range. */

#include "frontend/binder.h"
#include "templates/templates.h"

static bool is_counted(Type type)
{
    return type_is_exact(type) || type.kind == TYPE_DATE || type.kind == TYPE_TIMESTAMP;
}

/* What a cast multiplies the stored integer by, or 0 if it does anything else. */
static Int128 cast_factor(const Expression *cast)
{
    Type from = cast->arguments.items[0]->type, to = cast->type;
    if (type_is_exact(from) && type_is_exact(to))
        return to.scale >= from.scale ? power_of_ten(to.scale - from.scale) : 0;
    if (from.kind == TYPE_DATE && to.kind == TYPE_TIMESTAMP)
        return MICROSECONDS_PER_DAY;
    return type_equal(from, to);
}

static bool parse_literal(Text text, Type type, Int128 *value)
{
    if (type_is_exact(type)) {
        tqp_parse_decimal(value, &text, type.scale);
        return *value != FAILED_I128;
    }
    *value = type.kind == TYPE_DATE ? tqp_parse_date(&text) : tqp_parse_timestamp(&text);
    return *value != FAILED_I64;
}

/* The stored integer of a literal under any number of casts. */
static bool read_constant(const Expression *expression, Int128 *value)
{
    if (!is_counted(expression->type) || expression->is_null)
        return false;
    *value = expression->value.integer;
    if (!expression_is_call(expression, FUNCTION_CAST))
        return expression->kind == EXPRESSION_CONSTANT;

    const Expression *operand = expression->arguments.items[0];
    if (is_text_literal(operand))
        return !operand->is_null && parse_literal(operand->value.text, expression->type, value);
    Int128 factor = cast_factor(expression);
    return factor > 0 && read_constant(operand, value) &&
           !__builtin_mul_overflow(*value, factor, value);
}

/* The number that the expression multiplies the column by, or 0 if it is no such product. */
static Int128 column_factor(const Expression *expression, const Column *column)
{
    if (expression_is_call(expression, FUNCTION_CAST) &&
        expression->arguments.items[0]->column == column)
        return cast_factor(expression);
    return expression->column == column;
}

static Range intersection(Range left, Range right)
{
    return (Range){MAX(left.minimum, right.minimum), MIN(left.maximum, right.maximum)};
}

static Function mirrored(Function comparison)
{
    switch (comparison) {
    case FUNCTION_LESS: return FUNCTION_GREATER;
    case FUNCTION_LESS_EQUAL: return FUNCTION_GREATER_EQUAL;
    case FUNCTION_GREATER: return FUNCTION_LESS;
    case FUNCTION_GREATER_EQUAL: return FUNCTION_LESS_EQUAL;
    default: return comparison;
    }
}

/* What `left comparison right` allows, if it has the column on the left. */
static Range compared_range(const Column *column, const Expression *left, Function comparison,
                            const Expression *right)
{
    Range all = type_range(column->type);
    Int128 factor = column_factor(left, column), bound;
    if (factor == 0 || !read_constant(right, &bound))
        return all;
    Int128 floor = bound / factor - (bound % factor < 0);
    Int128 ceiling = bound / factor + (bound % factor > 0);
    switch (comparison) {
    case FUNCTION_LESS: return (Range){all.minimum, ceiling - (ceiling > INT128_MIN)};
    case FUNCTION_LESS_EQUAL: return (Range){all.minimum, floor};
    case FUNCTION_GREATER: return (Range){floor + (floor < INT128_MAX), all.maximum};
    case FUNCTION_GREATER_EQUAL: return (Range){ceiling, all.maximum};
    default: return (Range){ceiling, floor};
    }
}

static Range allowed_range(const Column *column, const Expression *condition)
{
    Range all = type_range(column->type), none = {all.maximum, all.minimum};
    if (condition->kind != EXPRESSION_CALL)
        return all;
    Expression *const *operands = condition->arguments.items;
    Function function = condition->function;
    Range range = function == FUNCTION_AND ? all : none;
    switch (function) {
    case FUNCTION_AND:
        FOR_EACH (term, condition->arguments)
            range = intersection(range, allowed_range(column, term));
        return range;
    case FUNCTION_OR:
        FOR_EACH (term, condition->arguments)
            range = range_union(range, allowed_range(column, term));
        return range;
    case FUNCTION_IN:
        for (size_t index = 1; index < condition->arguments.count; index++)
            range = range_union(
                range, compared_range(column, operands[0], FUNCTION_EQUAL, operands[index]));
        return range;
    case FUNCTION_IS_NULL: return operands[0]->column == column ? none : all;
    case FUNCTION_EQUAL:
    case FUNCTION_LESS:
    case FUNCTION_LESS_EQUAL:
    case FUNCTION_GREATER:
    case FUNCTION_GREATER_EQUAL:
        return intersection(compared_range(column, operands[0], function, operands[1]),
                            compared_range(column, operands[1], mirrored(function), operands[0]));
    default: return all;
    }
}

void derive_ranges(Arena *arena, Environment *environment, const char *table_definition,
                   TableSource *table)
{
    Query *query = query_create(arena);
    ColumnList columns = unscanned_columns(query, table->columns, (size_t)table->column_count);
    CheckList checks = bind_checks(query, environment, table_definition, columns);
    FOR_EACH (column, columns) {
        if (!is_counted(column->type))
            continue;
        Range all = type_range(column->type), allowed = all;
        FOR_EACH (check, checks)
            allowed = intersection(allowed, allowed_range(column, check.condition));
        SourceColumn *source = &table->columns[column_index];
        source->allowed = allowed;
        source->checked = allowed.minimum <= allowed.maximum && !range_contains(allowed, all);
    }
}
