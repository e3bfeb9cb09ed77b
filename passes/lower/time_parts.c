/* The parts of dates, times and intervals, and counts since 1970. Whatever is plain arithmetic is
 * emitted as such, so that its range is known and grouping by it needs no hash table. */

#include "passes/lower/time.h"
#include "templates/calendar.h"

static Value *call_for_bigint(Builder *builder, Call template, Value *argument)
{
    return emit_convert(builder, MACHINE_I64, emit_call(builder, template, VALUES(argument)));
}

static Value *divided(Builder *builder, Value *value, int64_t divisor)
{
    return emit_with_number(builder, OPCODE_DIVIDE, value, divisor);
}

static Value *modulo(Builder *builder, Value *value, int64_t divisor)
{
    return emit_with_number(builder, OPCODE_REMAINDER, value, divisor);
}

static Value *date_part_of_interval(Builder *builder, Function part, Value *interval)
{
    if (part == FUNCTION_DAY)
        return call_for_bigint(builder, CALL_interval_day_field, interval);
    Value *months = call_for_bigint(builder, CALL_interval_month_field, interval);
    switch (part) {
    case FUNCTION_MONTH: return modulo(builder, months, 12);
    case FUNCTION_QUARTER:
        return emit_with_number(builder, OPCODE_ADD,
                                divided(builder, modulo(builder, months, 12), 3), 1);
    case FUNCTION_YEAR: return divided(builder, months, 12);
    case FUNCTION_DECADE: return divided(builder, months, 120);
    case FUNCTION_CENTURY: return divided(builder, months, 1200);
    default: return divided(builder, months, 12000);
    }
}

Value *lower_date_part(StrictCall *call)
{
    static const Call templates[FUNCTION_COUNT] = {[FUNCTION_YEAR] = CALL_date_year,
                                                   [FUNCTION_QUARTER] = CALL_date_quarter,
                                                   [FUNCTION_MONTH] = CALL_date_month,
                                                   [FUNCTION_DAY] = CALL_date_day,
                                                   [FUNCTION_DECADE] = CALL_date_decade,
                                                   [FUNCTION_CENTURY] = CALL_date_century,
                                                   [FUNCTION_MILLENNIUM] = CALL_date_millennium};
    Function part = call->call->function;
    return argument_type(call, 0).kind == TYPE_INTERVAL
               ? date_part_of_interval(call->builder, part, call->arguments[0])
               : call_for_bigint(call->builder, templates[part], call->arguments[0]);
}

Value *lower_time_finiteness(StrictCall *call)
{
    return emit_number(call->builder, MACHINE_I1, call->call->function == FUNCTION_TIME_IS_FINITE);
}

Value *lower_clock_part(StrictCall *call)
{
    Builder *builder = call->builder;
    TypeKind kind = argument_type(call, 0).kind;
    Value *time = call->arguments[0];
    if (kind != TYPE_TIME)
        time = call_for_bigint(
            builder, kind == TYPE_INTERVAL ? CALL_interval_time_field : CALL_timestamp_time, time);

    Function part = call->call->function;
    if (part == FUNCTION_HOUR)
        return divided(builder, time, MICROSECONDS_PER_HOUR);
    if (part == FUNCTION_MINUTE)
        return modulo(builder, divided(builder, time, MICROSECONDS_PER_MINUTE), 60);
    return divided(builder, modulo(builder, time, MICROSECONDS_PER_MINUTE),
                   part == FUNCTION_SECOND        ? MICROSECONDS_PER_SECOND
                   : part == FUNCTION_MILLISECOND ? MICROSECONDS_PER_MILLISECOND
                                                  : 1);
}

Value *lower_epoch(StrictCall *call)
{
    Builder *builder = call->builder;
    if (argument_type(call, 0).kind == TYPE_INTERVAL)
        return emit_call(builder, CALL_interval_seconds, VALUES(call->arguments[0]));
    return divided(builder, emit_convert(builder, MACHINE_F64, call->arguments[0]),
                   MICROSECONDS_PER_SECOND);
}

Value *lower_epoch_count(StrictCall *call)
{
    Builder *builder = call->builder;
    int64_t unit =
        call->call->function == FUNCTION_EPOCH_MILLISECONDS ? MICROSECONDS_PER_MILLISECOND : 1;
    if (argument_type(call, 0).kind != TYPE_INTERVAL)
        return divided(builder, call->arguments[0], unit);
    return checked_result(
        call, emit_call(builder, CALL_interval_count,
                        VALUES(call->arguments[0], emit_number(builder, MACHINE_I64, unit))));
}

Value *lower_from_count(StrictCall *call)
{
    Int128 unit =
        call->call->function == FUNCTION_FROM_MILLISECONDS ? MICROSECONDS_PER_MILLISECOND : 1;
    Range range = type_range(call->call->type);
    fail_on_overflow(call, is_outside(call->builder, call->arguments[0],
                                      (Range){range.minimum / unit, range.maximum / unit}));
    return emit_with_number(call->builder, OPCODE_MULTIPLY, call->arguments[0], unit);
}
