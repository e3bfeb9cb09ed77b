/* Arithmetic on times, truncation and patterns. Most have one template for a TIMESTAMP, and another
 * for a TIMESTAMPTZ that takes the session's zone first. */

#include "passes/lower/time.h"

#include "support/zone.h"
#include "templates/time_unit.h"

Value *checked_result(const StrictCall *call, Value *result)
{
    Type type = call->call->type;
    Value *failed = is_outside(call->builder, result, type_range(type));
    if (type.kind == TYPE_BIGINT && result->type == MACHINE_I64)
        failed = emit_with_number(call->builder, OPCODE_EQUAL, result, FAILED_I64);
    fail_on_overflow(call, failed);
    return emit_convert(call->builder, type_machine(type), result);
}

/* Calls a template with the call's arguments, and the session's zone before them if it wants it. */
static Value *call_template(const StrictCall *call, Call template)
{
    Builder *builder = call->builder;
    ValueList arguments = {0};
    if (call_info[template].arguments[0] == MACHINE_TEXT)
        PUSH(builder->module->arena, arguments, emit_zone(builder, session_zone(call->row)));
    for (size_t index = 0; index < call->call->arguments.count; index++)
        PUSH(builder->module->arena, arguments, call->arguments[index]);
    return checked_result(call, emit_call(builder, template, arguments));
}

/* The argument at `moment` decides. In UTC the plain template gives the same answer. */
static Value *call_in_zone(const StrictCall *call, size_t moment, Call plain, Call zoned)
{
    bool has_zone = argument_type(call, moment).kind == TYPE_TIMESTAMPTZ &&
                    !zone_is_utc(session_zone(call->row));
    return call_template(call, has_zone ? zoned : plain);
}

Value *lower_move_time(StrictCall *call)
{
    Builder *builder = call->builder;
    bool adds = call->call->function == FUNCTION_ADD_TIME;
    if (call->call->type.kind == TYPE_TIMESTAMP)
        return call_template(call, adds ? CALL_timestamp_add : CALL_timestamp_subtract);
    if (call->call->type.kind == TYPE_TIMESTAMPTZ)
        return call_template(call, adds ? CALL_zoned_add : CALL_zoned_subtract);
    Value *distance =
        emit_with_number(builder, OPCODE_REMAINDER,
                         emit_call(builder, CALL_interval_time_field, VALUES(call->arguments[1])),
                         MICROSECONDS_PER_DAY);
    Value *moved =
        emit_binary(builder, adds ? OPCODE_ADD : OPCODE_SUBTRACT, call->arguments[0], distance);
    return emit_call(builder, CALL_timestamp_time, VALUES(moved));
}

Value *lower_time_between(StrictCall *call)
{
    return call_in_zone(call, 0, CALL_timestamp_difference, CALL_zoned_difference);
}

Value *lower_divide_interval(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *divisor = call->arguments[1], *one = emit_number(builder, MACHINE_F64, 1);
    Value *is_zero = emit_with_number(builder, OPCODE_EQUAL, divisor, 0);
    call->valid = emit_and(builder, call->valid, emit_not(builder, is_zero));
    Value *factor =
        emit_binary(builder, OPCODE_DIVIDE, one, emit_select(builder, is_zero, one, divisor));
    return checked_result(
        call, emit_call(builder, CALL_interval_stretch, VALUES(call->arguments[0], factor)));
}

/* Replaces the name of a unit, the first argument, by its number. For a constant that is folded. */
static void look_up_unit(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *name = call->arguments[0];
    Value *unit = emit_call(builder, CALL_time_unit_number, VALUES(name));
    bool is_time = argument_type(call, 1).kind == TYPE_TIME;
    fail_if(call->row, call->call,
            emit_with_number(builder, OPCODE_LESS, unit, is_time ? FIRST_CLOCK_UNIT : 0),
            is_time ? "'{}' is no unit of a TIME" : "there is no unit of time '{}'", name);
    call->arguments[0] = unit;
}

Value *lower_truncate_time(StrictCall *call)
{
    look_up_unit(call);
    if (call->call->type.kind != TYPE_INTERVAL)
        return call_in_zone(call, 1, CALL_timestamp_truncate, CALL_zoned_truncate);
    return emit_call(call->builder, CALL_interval_truncate,
                     VALUES(call->arguments[0], call->arguments[1]));
}

Value *lower_units_between(StrictCall *call)
{
    look_up_unit(call);
    return call->call->function == FUNCTION_BOUNDARIES_BETWEEN
               ? call_in_zone(call, 1, CALL_timestamp_boundaries, CALL_zoned_boundaries)
               : call_in_zone(call, 1, CALL_timestamp_whole_units, CALL_zoned_whole_units);
}

/* As in DuckDB, buckets lie in UTC unless the call names a zone. */
Value *lower_bucket(StrictCall *call)
{
    Builder *builder = call->builder;
    bool has_zone = call->call->function == FUNCTION_ZONED_BUCKET;
    if (has_zone)
        call->arguments[0] = emit_zone(builder, named_zone(call));
    Value *start = emit_call(builder, has_zone ? CALL_zoned_bucket : CALL_timestamp_bucket,
                             (ValueList){call->arguments, call->call->arguments.count, 0});
    fail_if(call->row, call->call, is_outside(builder, start, type_range(call->call->type)),
            "time_bucket needs a positive width, of either months or days and time, and a result "
            "that is in range",
            NULL);
    return start;
}

Value *lower_format_time(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *zone = argument_type(call, 0).kind == TYPE_TIMESTAMPTZ
                      ? emit_zone(builder, session_zone(call->row))
                      : emit_zero(builder, MACHINE_TEXT);
    return emit_call(builder, CALL_zoned_format_pattern,
                     VALUES(zone, call->arguments[0], call->arguments[1]));
}

static Converted parse_by_pattern(const StrictCall *call)
{
    Value *parsed = emit_call(call->builder, CALL_parse_pattern,
                              VALUES(call->arguments[0], call->arguments[1]));
    return (Converted){parsed, is_outside(call->builder, parsed, type_range(call->call->type))};
}

Value *lower_parse_time(StrictCall *call)
{
    Converted parsed = parse_by_pattern(call);
    fail_if(call->row, call->call, parsed.failed,
            "'{}' is no valid time in the pattern given to strptime", call->arguments[0]);
    return parsed.value;
}

Value *lower_try_parse_time(StrictCall *call)
{
    Converted parsed = parse_by_pattern(call);
    call->valid = emit_and(call->builder, call->valid, emit_not(call->builder, parsed.failed));
    return parsed.value;
}
