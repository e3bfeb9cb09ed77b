/* Three-valued logic and the functions that choose among their arguments. Every
 * argument is computed for every row, without a branch; `reached` keeps an
 * argument that SQL would not have evaluated from raising an error. */

#include "passes/lower/scalar.h"

Value *lower_not(StrictCall *call)
{
    return emit_not(call->builder, call->arguments[0]);
}

Operand lower_is_null(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Operand operand = lower_operand(row, call->arguments.items[0]);
    return (Operand){emit_not(builder, operand.valid), emit_true(builder), NULL};
}

/* One TRUE settles an OR, and one FALSE an AND. Otherwise any NULL makes it NULL. */
Operand lower_logic(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    bool is_or = call->function == FUNCTION_OR;
    Value *reached = row->reached, *all_valid = emit_true(builder);
    Value *result = emit_number(builder, MACHINE_I1, !is_or), *settled = emit_false(builder);
    FOR_EACH (argument, call->arguments) {
        row->reached = emit_and(builder, reached, emit_not(builder, settled));
        Operand term = lower_operand(row, argument);
        result = is_or ? emit_or(builder, result, emit_and(builder, term.value, term.valid))
                       : emit_and(builder, result,
                                  emit_or(builder, term.value, emit_not(builder, term.valid)));
        settled = is_or ? result : emit_not(builder, result);
        all_valid = emit_and(builder, all_valid, term.valid);
    }
    row->reached = reached;
    return (Operand){result, emit_or(builder, all_valid, settled), NULL};
}

static Operand choose(Builder *builder, Value *condition, Operand chosen, Operand otherwise)
{
    return (Operand){emit_select(builder, condition, chosen.value, otherwise.value),
                     emit_select(builder, condition, chosen.valid, otherwise.valid), NULL};
}

Operand lower_case(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Expression *const *arguments = call->arguments.items;
    size_t branches = call->arguments.count / 2;
    Value **conditions = NEW_ARRAY(builder->module->arena, Value *, branches);
    Operand *results = NEW_ARRAY(builder->module->arena, Operand, branches);

    Value *reached = row->reached;
    for (size_t branch = 0; branch < branches; branch++) {
        Value *undecided = row->reached;
        conditions[branch] = lower_condition(row, arguments[2 * branch]);
        row->reached = emit_and(builder, undecided, conditions[branch]);
        results[branch] = lower_value(row, arguments[2 * branch + 1]);
        row->reached = emit_and(builder, undecided, emit_not(builder, conditions[branch]));
    }
    Operand result = lower_value(row, LAST(call->arguments));
    row->reached = reached;

    for (size_t branch = branches; branch > 0; branch--)
        result = choose(builder, conditions[branch - 1], results[branch - 1], result);
    return result;
}

Operand lower_coalesce(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Value *reached = row->reached;
    Operand result = null_operand(builder, call->type);
    FOR_EACH (argument, call->arguments) {
        row->reached = emit_and(builder, reached, emit_not(builder, result.valid));
        Operand next = lower_value(row, argument);
        result.value = emit_select(builder, result.valid, result.value, next.value);
        result.valid = emit_or(builder, result.valid, next.valid);
    }
    row->reached = reached;
    return result;
}

Operand lower_only_row(Row *row, const Expression *call)
{
    Builder *builder = &row->builder;
    Operand count = lower_operand(row, call->arguments.items[0]);
    Value *several = is_outside(builder, value_or_zero(builder, count), (Range){INT64_MIN, 1});
    fail_if(row, call, several, "more than one row returned by a subquery used as an expression",
            NULL);
    return lower_operand(row, call->arguments.items[1]);
}
