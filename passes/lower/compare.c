/* Comparisons. Floats are totally ordered: the zeros are equal, and so are all
 * NaNs, which come after every number. */

#include "passes/lower/scalar.h"

#include <math.h>

static Value *is_number(Builder *builder, Value *value)
{
    return emit_binary(builder, OPCODE_EQUAL, value, value);
}

/* Negative floats fall as their bits rise, so all but their sign is inverted. */
static Value *flip_if_negative(Builder *builder, Value *bits)
{
    Value *sign = emit_with_number(builder, OPCODE_SHIFT_RIGHT, bits,
                                   8 * (Int128)machine_size(bits->type) - 1);
    return emit_binary(
        builder, OPCODE_XOR, bits,
        emit_with_number(builder, OPCODE_AND, sign, machine_range(bits->type).maximum));
}

Value *float_to_ordered(Builder *builder, Value *value)
{
    Value *one_nan = emit_select(builder, is_number(builder, value), value,
                                 emit_constant(builder, value->type, (Scalar){.real = NAN}));
    return flip_if_negative(
        builder,
        emit_reinterpret(builder, value->type == MACHINE_F32 ? MACHINE_I32 : MACHINE_I64, one_nan));
}

Value *to_comparable(Builder *builder, Type type, Value *value)
{
    if (type.kind == TYPE_INTERVAL)
        return emit_call(builder, CALL_interval_span, VALUES(value));
    /* Adding zero makes -0.0 positive. */
    return type_is_float(type)
               ? float_to_ordered(builder, emit_with_number(builder, OPCODE_ADD, value, 0))
               : value;
}

Value *float_from_ordered(Builder *builder, Type type, Value *comparable)
{
    MachineType bits = type.kind == TYPE_FLOAT ? MACHINE_I32 : MACHINE_I64;
    return emit_reinterpret(builder, type_machine(type),
                            flip_if_negative(builder, emit_convert(builder, bits, comparable)));
}

/* `opcode` is EQUAL or LESS. */
static Value *compare(Builder *builder, Opcode opcode, Type type, Value *left, Value *right)
{
    if (type_is_bytes(type) && opcode == OPCODE_EQUAL)
        return emit_call(builder, CALL_text_equal, VALUES(left, right));
    if (type_is_bytes(type))
        return emit_with_number(builder, OPCODE_LESS,
                                emit_call(builder, CALL_text_compare, VALUES(left, right)), 0);
    if (!type_is_float(type))
        return emit_binary(builder, opcode, to_comparable(builder, type, left),
                           to_comparable(builder, type, right));

    Value *left_decides = is_number(builder, left);
    if (opcode == OPCODE_EQUAL)
        left_decides = emit_not(builder, left_decides);
    Value *by_nan = emit_and(builder, left_decides, emit_not(builder, is_number(builder, right)));
    return emit_or(builder, emit_binary(builder, opcode, left, right), by_nan);
}

Value *lower_comparison(StrictCall *call)
{
    Function function = call->call->function;
    bool equality = function == FUNCTION_EQUAL || function == FUNCTION_NOT_EQUAL;
    bool swapped = function == FUNCTION_GREATER || function == FUNCTION_LESS_EQUAL;
    bool negated = function == FUNCTION_NOT_EQUAL || function == FUNCTION_LESS_EQUAL ||
                   function == FUNCTION_GREATER_EQUAL;
    Value *result = compare(call->builder, equality ? OPCODE_EQUAL : OPCODE_LESS,
                            call->call->arguments.items[0]->type, call->arguments[swapped],
                            call->arguments[!swapped]);
    return negated ? emit_not(call->builder, result) : result;
}

Operand lower_not_distinct(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Operand left = lower_value(row, call->arguments.items[0]);
    Operand right = lower_value(row, call->arguments.items[1]);
    Value *equal =
        compare(builder, OPCODE_EQUAL, call->arguments.items[0]->type, left.value, right.value);
    Value *same = emit_select(builder, left.valid, emit_and(builder, right.valid, equal),
                              emit_not(builder, right.valid));
    return (Operand){same, emit_true(builder), NULL};
}

Operand lower_in(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Operand needle = lower_value(row, call->arguments.items[0]);
    Value *found = emit_false(builder), *all_valid = emit_true(builder);
    for (size_t index = 1; index < call->arguments.count; index++) {
        const Expression *argument = call->arguments.items[index];
        Operand item = lower_value(row, argument);
        Value *equal = compare(builder, OPCODE_EQUAL, argument->type, needle.value, item.value);
        found = emit_or(builder, found, emit_and(builder, equal, item.valid));
        all_valid = emit_and(builder, all_valid, item.valid);
    }
    return (Operand){found, emit_and(builder, needle.valid, emit_or(builder, found, all_valid)),
                     NULL};
}

/* greatest and least pass over NULLs. */
Operand lower_extreme(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Operand best = lower_value(row, call->arguments.items[0]);
    for (size_t index = 1; index < call->arguments.count; index++) {
        Operand next = lower_value(row, call->arguments.items[index]);
        Value *better = call->function == FUNCTION_LEAST
                            ? compare(builder, OPCODE_LESS, call->type, next.value, best.value)
                            : compare(builder, OPCODE_LESS, call->type, best.value, next.value);
        Value *wins =
            emit_and(builder, next.valid, emit_or(builder, better, emit_not(builder, best.valid)));
        best.value = emit_select(builder, wins, next.value, best.value);
        best.valid = emit_or(builder, best.valid, next.valid);
    }
    return best;
}
