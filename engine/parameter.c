#include "engine/parameter.h"

#include "frontend/names.h"
#include "templates/interval.h"
#include "templates/templates.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

_Static_assert(TQP_TYPE_TEXT == (tqp_type)TYPE_TEXT, "the public types are the kinds of type");

static const tqp_parameter *look_up(const tqp_script *script, const char *name)
{
    char *end;
    unsigned long long number = strtoull(name, &end, 10);
    if (*end == '\0' && number >= 1 && number <= script->parameter_count &&
        !script->parameters[number - 1].name)
        return &script->parameters[number - 1];
    for (size_t index = 0; index < script->parameter_count; index++)
        if (names_equal(script->parameters[index].name, name))
            return &script->parameters[index];
    return NULL;
}

/* Reads digits, from which a DECIMAL takes its precision and scale. */
static bool read_exact(Text text, Type *type, Int128 *value)
{
    const char *digits = text.bytes + (text.bytes[0] == '-');
    digits += strspn(digits, "0");
    size_t whole = strspn(digits, "0123456789");
    bool has_point = type->kind == TYPE_DECIMAL && digits[whole] == '.';
    size_t scale = has_point ? strspn(digits + whole + 1, "0123456789") : 0;
    if (digits + whole + has_point + scale != text.bytes + text.length)
        return false;
    if (type->kind == TYPE_DECIMAL) {
        if (whole + scale > DECIMAL_DIGIT_LIMIT)
            return false;
        *type = type_decimal((int)MIN(MAX(whole, 1) + scale, DECIMAL_DIGIT_LIMIT), (int)scale);
    }
    tqp_parse_decimal(value, &text, (int32_t)scale);
    return *value != FAILED_I128;
}

static bool read_value(Arena *arena, const tqp_parameter *parameter, Type *type, Scalar *value)
{
    switch (type->kind) {
    case TYPE_FLOAT: value->real = (float)parameter->real; return true;
    case TYPE_DOUBLE: value->real = parameter->real; return true;
    case TYPE_INTERVAL:
        value->integer = interval_pack(parameter->months, parameter->days, parameter->integer);
        return parameter->integer != FAILED_I64;
    case TYPE_TEXT:
        value->text = arena_copy_text(arena, parameter->text, parameter->length);
        return value->text.length <= TEXT_LENGTH_LIMIT &&
               utf8proc_decompose((const uint8_t *)value->text.bytes, value->text.length, NULL, 0,
                                  UTF8PROC_STABLE) >= 0;
    case TYPE_HUGEINT:
    case TYPE_DECIMAL:
        return read_exact(arena_copy_text(arena, parameter->text, parameter->length), type,
                          &value->integer);
    default:
        value->integer = parameter->integer;
        return range_contains(type_range(*type), (Range){value->integer, value->integer});
    }
}

Expression *parameter_find(Arena *arena, const tqp_script *script, const char *name)
{
    const tqp_parameter *parameter = look_up(script, name);
    if (!parameter)
        return NULL;
    if ((unsigned)parameter->type >= TYPE_KIND_COUNT)
        fail(arena, ERROR_USAGE, NO_SPAN, "parameter $%s has an unknown type", name);
    if (parameter->type == TQP_TYPE_NULL)
        return expression_null(arena, TYPE(NULL));

    Type type = {.kind = (TypeKind)parameter->type};
    Scalar value = {0};
    if (!read_value(arena, parameter, &type, &value))
        fail(arena, ERROR_DATA, NO_SPAN, "parameter $%s is not a valid %s", name,
             type.kind == TYPE_DECIMAL ? "DECIMAL of up to 38 digits" : type_name(type).text);
    Expression *constant = expression_constant(arena, type, value);
    constant->is_parameter = true;
    return constant;
}
