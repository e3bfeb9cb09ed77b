/* Accumulators only add, or keep the least or greatest of integers or text, so
 * that they merge in any order. Everything else is arithmetic before and after:
 * an average is a sum and a count, and a float's minimum is that of its ordered bits. */

#include "passes/lower/accumulator.h"

#define TWO_TO_THE_64 ((Int128)1 << 64)

Value *is_positive(Builder *builder, Value *value)
{
    return emit_binary(builder, OPCODE_LESS, emit_zero(builder, value->type), value);
}

Value *restore_reduced(Builder *builder, Type type, const State *dictionary, Value *value)
{
    if (type_is_float(type))
        return float_from_ordered(builder, type, value);
    if (type.kind == TYPE_BOOLEAN)
        return is_positive(builder, value);
    return emit_convert(builder, dictionary ? MACHINE_I32 : type_machine(type), value);
}

Operand lower_aggregate_argument(Row *row, const Expression *aggregate)
{
    Builder *builder = &row->builder;
    Value *counts =
        aggregate->filter ? lower_condition(row, aggregate->filter) : emit_true(builder);
    if (aggregate->arguments.count == 0)
        return (Operand){counts, counts, NULL};
    row->reached = counts;
    Operand operand = lower_operand(row, aggregate->arguments.items[0]);
    row->reached = emit_true(builder);
    operand.valid = emit_and(builder, operand.valid, counts);
    return operand;
}

/* Neither half of a 128-bit value can overflow its sum. The low half is signed, so
 * that for values that fit 64 bits the facts prove the high half to be zero. */
static void accumulate_sum(Reducer *reducer, Accumulator *sum, Operand operand)
{
    Builder *builder = &reducer->row->builder;
    Value *low = operand.value;
    if (machine_is_integer(low->type))
        low = emit_convert(builder, MACHINE_I128, emit_convert(builder, MACHINE_I64, low));
    sum->value = reducer->reduce(reducer, "sum", REDUCE_ADD, low, operand.valid);
    if (operand.value->type != MACHINE_I128)
        return;
    Value *high = emit_binary(builder, OPCODE_SUBTRACT,
                              emit_with_number(builder, OPCODE_SHIFT_RIGHT, operand.value, 64),
                              emit_with_number(builder, OPCODE_SHIFT_RIGHT, low, 64));
    sum->high = reducer->reduce(reducer, "sum_high", REDUCE_ADD, high, operand.valid);
}

/* What MIN, MAX or ANY keeps. ANY keeps the code of a text. */
static void accumulate_choice(Reducer *reducer, Accumulator *choice, const Expression *aggregate,
                              const char *name, Operand operand)
{
    Builder *builder = &reducer->row->builder;
    bool any = aggregate->aggregate == AGGREGATE_ANY;
    Type type = aggregate->type;
    if (!any)
        operand = decoded(builder, operand);
    Value *value = operand.value;
    if (type_is_float(type)) {
        value = float_to_ordered(builder, value);
    } else if (type.kind == TYPE_BOOLEAN) {
        value = emit_convert(builder, MACHINE_I8, value);
    } else if (type.kind == TYPE_INTERVAL && !any) {
        value = emit_call(builder, CALL_interval_rank, VALUES(value));
        fail_if(reducer->row, aggregate,
                emit_and(builder, operand.valid,
                         emit_with_number(builder, OPCODE_EQUAL, value, FAILED_I128)),
                "an interval is too long for min and max", NULL);
    }
    Reduction reduction = aggregate->aggregate == AGGREGATE_MIN ? REDUCE_MIN
                          : any && value->type == MACHINE_TEXT  ? REDUCE_ANY
                                                                : REDUCE_MAX;
    choice->dictionary = operand.dictionary;
    choice->value = reducer->reduce(reducer, name, reduction, value, operand.valid);
}

Accumulator accumulate(Reducer *reducer, const Expression *aggregate, const char *name,
                       Operand operand, bool may_have_no_rows)
{
    Accumulator accumulator = {0};
    Aggregate kind = aggregate->aggregate;
    bool adds = kind == AGGREGATE_SUM || kind == AGGREGATE_AVERAGE;
    if (adds && type_is_array(aggregate->type))
        accumulator.value =
            reducer->reduce(reducer, "sum", REDUCE_ARRAYS,
                            decoded(&reducer->row->builder, operand).value, operand.valid);
    else if (adds)
        accumulate_sum(reducer, &accumulator, operand);
    else if (kind != AGGREGATE_COUNT)
        accumulate_choice(reducer, &accumulator, aggregate, name, operand);

    bool may_be_empty = may_have_no_rows || !is_integer_constant(operand.valid, 1);
    if (kind == AGGREGATE_COUNT || kind == AGGREGATE_AVERAGE || may_be_empty)
        accumulator.count =
            reducer->reduce(reducer, "count", REDUCE_ADD,
                            emit_number(&reducer->row->builder, MACHINE_I64, 1), operand.valid);
    return accumulator;
}

static Value *finish_sum(Reducer *reducer, const Accumulator *sum, const Expression *aggregate)
{
    Builder *builder = &reducer->row->builder;
    Value *total = reducer->read(reducer, sum->value);
    if (machine_is_float(total->type))
        return total;
    Value *overflowed = emit_false(builder);
    if (sum->high) {
        Value *high = reducer->read(reducer, sum->high);
        Value *top = emit_binary(builder, OPCODE_ADD, high,
                                 emit_with_number(builder, OPCODE_SHIFT_RIGHT, total, 64));
        overflowed = is_outside(builder, top, machine_range(MACHINE_I64));
        total = emit_binary(builder, OPCODE_ADD, total,
                            emit_with_number(builder, OPCODE_MULTIPLY, high, TWO_TO_THE_64));
    }
    if (aggregate->aggregate == AGGREGATE_SUM)
        overflowed =
            emit_or(builder, overflowed, is_outside(builder, total, type_range(aggregate->type)));
    fail_if(reducer->row, aggregate, overflowed, "overflow: the sum is out of range", NULL);
    return total;
}

static Value *finish_average(Reducer *reducer, const Expression *aggregate, Value *sum,
                             Value *count)
{
    Builder *builder = &reducer->row->builder;
    if (machine_is_float(sum->type))
        return emit_binary(builder, OPCODE_DIVIDE, sum, emit_convert(builder, MACHINE_F64, count));
    Value *scale = emit_number(builder, MACHINE_I32, aggregate->arguments.items[0]->type.scale);
    return emit_call(builder, CALL_decimal_average, VALUES(sum, count, scale));
}

static Value *finish_arrays(Reducer *reducer, const Accumulator *sum, const Expression *aggregate,
                            Value *count)
{
    Builder *builder = &reducer->row->builder;
    bool is_average = aggregate->aggregate == AGGREGATE_AVERAGE;
    Value *total = reducer->read(reducer, sum->value);
    fail_on_mismatch(reducer->row, aggregate,
                     emit_call(builder, CALL_array_addend_mismatch, VALUES(total)),
                     is_average ? "\"avg\"" : "\"sum\"");
    return emit_call(builder, CALL_array_divide_by,
                     VALUES(total, is_average ? count : emit_number(builder, MACHINE_F64, 1)));
}

static Value *finish_choice(Reducer *reducer, const Accumulator *choice,
                            const Expression *aggregate, Value *valid)
{
    Builder *builder = &reducer->row->builder;
    Type type = aggregate->type;
    bool any = aggregate->aggregate == AGGREGATE_ANY;
    Value *value =
        value_or_zero(builder, (Operand){reducer->read(reducer, choice->value), valid, NULL});

    if (type.kind == TYPE_INTERVAL && !any)
        return emit_call(builder, CALL_interval_from_rank, VALUES(value));
    return restore_reduced(builder, type, choice->dictionary, value);
}

Operand finish_aggregate(Reducer *reducer, const Accumulator *accumulator,
                         const Expression *aggregate)
{
    Builder *builder = &reducer->row->builder;
    Value *count = accumulator->count ? reducer->read(reducer, accumulator->count) : NULL;
    Value *valid = count ? is_positive(builder, count) : emit_true(builder);
    if (type_is_array(aggregate->type) && aggregate->aggregate <= AGGREGATE_AVERAGE)
        return (Operand){finish_arrays(reducer, accumulator, aggregate, count), valid, NULL};
    switch (aggregate->aggregate) {
    case AGGREGATE_COUNT: return (Operand){count, emit_true(builder), NULL};
    case AGGREGATE_SUM: return (Operand){finish_sum(reducer, accumulator, aggregate), valid, NULL};
    case AGGREGATE_AVERAGE:
        return (Operand){
            finish_average(reducer, aggregate, finish_sum(reducer, accumulator, aggregate), count),
            valid, NULL};
    default:
        return (Operand){finish_choice(reducer, accumulator, aggregate, valid), valid,
                         accumulator->dictionary};
    }
}
