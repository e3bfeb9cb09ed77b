/* Rounding, in each direction that SQL has a function for. */

#include "passes/lower/scalar.h"

#include "templates/limits.h"

Value *lower_floor_or_ceiling(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *value = call->arguments[0];
    bool floor = call->call->function == FUNCTION_FLOOR;
    if (machine_is_float(value->type))
        return emit_unary(builder, floor ? OPCODE_FLOOR : OPCODE_CEILING, value);

    Int128 unit = power_of_ten(call->call->arguments.items[0]->type.scale);
    Value *truncated = emit_with_number(builder, OPCODE_DIVIDE, value, unit);
    Value *fraction = emit_with_number(builder, OPCODE_REMAINDER, value, unit);
    Value *moves =
        is_outside(builder, fraction, floor ? (Range){0, INT128_MAX} : (Range){INT128_MIN, 0});
    Value *result = emit_binary(builder, floor ? OPCODE_SUBTRACT : OPCODE_ADD, truncated,
                                emit_convert(builder, value->type, moves));
    return emit_convert(builder, type_machine(call->call->type), result);
}

/* The digits to drop first become zeros. Those that the result's scale lacks are then cut off. */
Value *lower_exact_rounding(StrictCall *call)
{
    Builder *builder = call->builder;
    Type type = call->call->type;
    int scale = call->call->arguments.items[0]->type.scale;
    bool rounds = call->call->function == FUNCTION_ROUND_EXACT;
    Value *value = call->arguments[0], *digits = call->arguments[1];
    Int128 unit = power_of_ten(scale - type.scale);
    if (is_constant(digits) && digits->constant.integer >= 0 && (!rounds || unit == 1))
        return emit_with_number(builder, OPCODE_DIVIDE, value, unit);

    Value *zeros = emit_binary(builder, OPCODE_SUBTRACT, emit_number(builder, MACHINE_I64, scale),
                               emit_convert(builder, MACHINE_I64, digits));
    Value *multiple = emit_call(builder, rounds ? CALL_integer_round : CALL_integer_truncate,
                                VALUES(value, zeros));
    Value *result = emit_with_number(builder, OPCODE_DIVIDE, multiple, unit);
    if (rounds) {
        Value *failed =
            emit_and(builder, emit_with_number(builder, OPCODE_EQUAL, multiple, FAILED_I128),
                     emit_not(builder, emit_with_number(builder, OPCODE_LESS, zeros, 1)));
        fail_on_overflow(call,
                         emit_or(builder, failed, is_outside(builder, result, type_range(type))));
    }
    return emit_convert(builder, type_machine(type), result);
}

/* A tie is found as DuckDB finds it. Half of one is no tie, and rounds to half the even side. */
Value *lower_round_to_even(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *value = call->arguments[0], *digits = call->arguments[1];
    Value *places =
        emit_with_number(builder, OPCODE_ADD, emit_convert(builder, MACHINE_F64, digits), 1);
    Value *factor = emit_call(builder, CALL_double_power,
                              VALUES(emit_number(builder, MACHINE_F64, 10), places));
    Value *moved = emit_binary(builder, OPCODE_MULTIPLY, lower_absolute(call), factor);
    Value *is_tie = emit_with_number(builder, OPCODE_EQUAL,
                                     emit_with_number(builder, OPCODE_REMAINDER, moved, 10), 5);
    Value *step = emit_select(builder, is_tie, emit_number(builder, MACHINE_F64, 2),
                              emit_number(builder, MACHINE_F64, 1));
    Value *rounded = emit_call(builder, CALL_double_round,
                               VALUES(emit_binary(builder, OPCODE_DIVIDE, value, step), digits));
    return emit_binary(builder, OPCODE_MULTIPLY, rounded, step);
}

/* The value is made whole first, since half of the smallest ones is zero. */
static Value *even_toward(Builder *builder, Opcode direction, Value *value)
{
    Value *half =
        emit_with_number(builder, OPCODE_DIVIDE, emit_unary(builder, direction, value), 2);
    return emit_with_number(builder, OPCODE_MULTIPLY, emit_unary(builder, direction, half), 2);
}

Value *lower_even(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *value = call->arguments[0];
    Value *below = even_toward(builder, OPCODE_FLOOR, value);
    Value *above = even_toward(builder, OPCODE_CEILING, value);
    return emit_select(builder, emit_with_number(builder, OPCODE_LESS, value, 0), below, above);
}
