/* Values as numbers, for the passes that must rank or bound a value of any type. */

#include "passes/lower/scalar.h"

Operand lower_ordinal(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    const Expression *argument = call->arguments.items[0];
    Int128 side = LAST(call->arguments)->value.integer;
    Value *outer = row->failed;
    if (side != 0)
        row->failed = emit_false(builder);
    Operand operand = lower_value(row, argument);
    Value *comparable = to_comparable(builder, argument->type, operand.value);
    operand.value = emit_convert(builder, MACHINE_I128, comparable);
    if (side == 0)
        return operand;

    Value *failed = row->failed;
    row->failed = outer;
    Range range = machine_range(comparable->type);
    int margin = comparable->type != MACHINE_I128;
    Value *beyond = emit_number(builder, MACHINE_I128,
                                side < 0 ? range.minimum - margin : range.maximum + margin);
    return (Operand){emit_select(builder, failed, beyond, operand.value),
                     emit_or(builder, operand.valid, failed), NULL};
}
