/* The functions of JSON text. */

#include "passes/lower/scalar.h"

static Value *is_spelled(Builder *builder, Value *value, const char *spelling)
{
    return emit_call(builder, CALL_text_equal, VALUES(value, emit_text(builder, spelling)));
}

static void null_if_equal(StrictCall *call, Value *value, const char *spelling)
{
    Builder *builder = call->builder;
    call->valid =
        emit_and(builder, call->valid, emit_not(builder, is_spelled(builder, value, spelling)));
}

Value *lower_json_extract(StrictCall *call)
{
    Builder *builder = call->builder;
    Value *text = call->arguments[0], *path = call->arguments[1];
    bool is_path = path->type == MACHINE_TEXT;
    Value *value =
        emit_call(builder, is_path ? CALL_json_find : CALL_json_element, VALUES(text, path));
    fail_if(call->row, call->call, is_spelled(builder, value, "!"),
            "'{}' is not JSON, or nests over 64 deep", text);
    if (is_path)
        fail_if(call->row, call->call,
                emit_not(builder, emit_call(builder, CALL_json_is_path, VALUES(path))),
                "'{}' is neither a key nor a path such as $.a.b[0]", path);
    null_if_equal(call, value, "");
    return value;
}

Value *lower_json_extract_string(StrictCall *call)
{
    Value *value = lower_json_extract(call);
    null_if_equal(call, value, "null");
    return emit_call(call->builder, CALL_json_unquote, VALUES(value));
}

Value *lower_json_array_length(StrictCall *call)
{
    return emit_call(call->builder, CALL_json_count, VALUES(lower_json_extract(call)));
}
