/* Finds the part of a kernel that its screen can do: the first filters, and the
 * probes that drop rows by one column of the source.
 *
 * Whether such a probe drops a row depends on nothing that comes before it, so
 * it may go ahead of filters and other probes. It passes no check and no write,
 * nor a probe that the screen cannot make, which the plan has put first because
 * it drops more. */

#include "codegen/llvm/frame.h"

const Value *key_column(const Value *probe)
{
    if (probe->operands.count != 1)
        return NULL;
    const Value *key = probe->operands.items[0];
    if (key->type != MACHINE_I64)
        return NULL;
    while (key->opcode == OPCODE_CONVERT && key->operands.items[0]->type <= key->type)
        key = key->operands.items[0];
    return is_column_load(key) && key->type != MACHINE_I1 ? key : NULL;
}

/* A span has no arrays, so the stage may leave nothing but its mask. */
static bool starts_with_mask(const Pipeline *pipeline)
{
    if (pipeline->stages.count < 2 || !pipeline->stages.items[0].vector)
        return false;
    size_t end = pipeline->stages.items[0].end;
    FOR_EACH (value, pipeline->body) {
        if (value_index < end && has_effect(value) && value->opcode != OPCODE_FILTER)
            return false;
        FOR_EACH (operand, value->operands)
            if (value_index >= end && !is_leaf(operand) && (size_t)operand->id < end)
                return false;
    }
    return true;
}

ScreenPlan plan_screen(Arena *arena, const Pipeline *pipeline)
{
    ScreenPlan plan = {0};
    if (starts_with_mask(pipeline))
        plan.filters = (ValueList){pipeline->body.items, pipeline->stages.items[0].end, 0};
    FOR_EACH (value, pipeline->body) {
        if (!has_effect(value) || value->opcode == OPCODE_FILTER)
            continue;
        if (value->opcode != OPCODE_PROBE || plan.sifts.count == SIFT_LIMIT)
            break;
        if (!may_drop_rows(value))
            continue;
        if (!key_column(value))
            break;
        PUSH(arena, plan.sifts, value);
    }
    return plan;
}

const bool *find_unscreened(Arena *arena, const Pipeline *pipeline, ScreenPlan screen)
{
    bool *left = NEW_ARRAY(arena, bool, pipeline->body.count);
    FOR_EACH (value, pipeline->body)
        left[value->id] = has_effect(value) && value_index >= screen.filters.count;
    FOR_EACH (probe, screen.sifts)
        left[probe->id] = probe_finds_rows(probe->mode);

    /* Uses follow definitions, so one backward sweep finds what those need. */
    for (size_t id = pipeline->body.count; id-- > 0;)
        FOR_EACH (operand, pipeline->body.items[id]->operands)
            if (left[id] && !is_leaf(operand))
                left[operand->id] = true;
    return left;
}
