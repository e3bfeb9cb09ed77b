/* Regular expressions. A pattern is an ordinary value, which the template compiles
 * when it first sees it, so constant and varying patterns lower alike. */

#include "passes/lower/scalar.h"

/* A target that cannot call the template refuses it at this position. */
static Value *call_on_host(const StrictCall *call, Call template, ValueList arguments)
{
    Value *result = emit_call(call->builder, template, arguments);
    if (!is_constant(result))
        result->span = call->call->span;
    return result;
}

static Value *is_empty(Builder *builder, Value *text)
{
    return emit_with_number(builder, OPCODE_EQUAL,
                            emit_call(builder, CALL_text_byte_length, VALUES(text)), 0);
}

/* A failure is no valid text, so a row that does not reach the error gets the empty one. */
static Value *checked_result(StrictCall *call, Call template)
{
    Builder *builder = call->builder;
    Value *result =
        call_on_host(call, template, (ValueList){call->arguments, call->call->arguments.count, 0});
    Value *message = call_on_host(call, CALL_regex_failure, VALUES(result));
    Value *succeeded = is_empty(builder, message);
    fail_if(call->row, call->call, emit_not(builder, succeeded), "{}", message);
    return value_or_zero(builder, (Operand){result, succeeded, NULL});
}

Value *lower_regex_test(StrictCall *call)
{
    bool whole = call->call->function == FUNCTION_REGEX_FULL_MATCH;
    Value *found = checked_result(call, whole ? CALL_regex_match_whole : CALL_regex_find);
    return emit_not(call->builder, is_empty(call->builder, found));
}

Value *lower_regex_replace(StrictCall *call)
{
    return checked_result(call, CALL_regex_replace);
}

Value *lower_regex_extract(StrictCall *call)
{
    fail_if(call->row, call->call, is_outside(call->builder, call->arguments[2], (Range){0, 9}),
            "the group of \"regexp_extract\" must be between 0 and 9", NULL);
    return checked_result(call, CALL_regex_extract);
}
