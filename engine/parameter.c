#include "engine/parameter.h"

#include "runtime/api/parameter.h"

Expression *parameter_find(Arena *arena, const tqp_script *script, const char *name)
{
    const tqp_parameter *parameter =
        parameter_look_up((Parameters){script->parameters, script->parameter_count}, name);
    if (!parameter)
        return NULL;
    ParameterValue value = parameter_read(arena, parameter, name);
    if (value.type.kind == TYPE_NULL)
        return expression_null(arena, TYPE(NULL));
    Expression *constant = expression_constant(arena, value.type, value.scalar);
    constant->is_parameter = true;
    return constant;
}
