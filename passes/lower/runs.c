#include "passes/lower/runs.h"

#include "ir/text.h"

static bool has_keys(const State *state, FieldList keys, const bool *descending)
{
    if (state->keys.count != keys.count)
        return false;
    FOR_EACH (key, state->keys)
        if (key.field != keys.items[key_index] ||
            key.descending != (descending && descending[key_index]))
            return false;
    return true;
}

/* `descending` is null but for an order. */
static State *find_summary(Module *module, StateKind kind, TreeKind tree, FieldList keys,
                           const bool *descending)
{
    FOR_EACH (state, module->states)
        if (state->kind == kind && state->tree == tree && state->rows < 0 &&
            has_keys(state, keys, descending))
            return state;
    const Field *first = keys.items[0];
    State *summary = module_add_derived(
        module, kind, arena_format(module->arena, "%s_%s", first->name, state_kind_words[kind]),
        first->state);
    summary->tree = tree;
    FOR_EACH (key, keys)
        state_add_key(module, summary, key, descending && descending[key_index]);
    return summary;
}

static State *find_totals(Builder *builder, Field *field)
{
    return find_summary(builder->module, STATE_TOTALS, 0, FIELDS(field), NULL);
}

Value *total_before(Builder *builder, Field *field, Value *row)
{
    return emit_load(builder, find_totals(builder, field)->fields.items[0], row);
}

Value *texts_of_run(Builder *builder, Field *field, Run run, Value *skipped, Value **length)
{
    Value *start =
        emit_binary(builder, OPCODE_ADD, total_before(builder, field, run.begin), skipped);
    *length = emit_binary(builder, OPCODE_SUBTRACT, total_before(builder, field, run.end), start);
    return emit(builder, &(Value){.opcode = OPCODE_SLICE,
                                  .type = MACHINE_TEXT,
                                  .operands = VALUES(start, *length),
                                  .field = LAST(find_totals(builder, field)->fields)});
}

static Value *load_tree(Builder *builder, TreeKind kind, FieldList keys)
{
    if (!LAST(keys))
        keys.count--;
    State *tree = find_summary(builder->module, STATE_TREE, kind, keys, NULL);
    return emit_load(builder, tree->fields.items[0], emit_zero(builder, MACHINE_I32));
}

Value *combine_run(Builder *builder, TreeKind kind, FieldList keys, Run run)
{
    static const Call calls[] = {
        [TREE_MAX] = CALL_tree_max,           [TREE_MAX_WIDE] = CALL_tree_max_wide,
        [TREE_SUM] = CALL_tree_sum,           [TREE_MIN_TEXT] = CALL_tree_min_text,
        [TREE_MAX_TEXT] = CALL_tree_max_text, [TREE_COMOMENT] = CALL_tree_comoment};
    Value *combined =
        emit_call(builder, calls[kind], VALUES(load_tree(builder, kind, keys), run.begin, run.end));
    return emit_convert(builder, keys.items[0]->type, combined);
}

TreeKind tree_of_maxima(const Field *field)
{
    return field->type == MACHINE_TEXT   ? TREE_MAX_TEXT
           : field->type == MACHINE_I128 ? TREE_MAX_WIDE
                                         : TREE_MAX;
}

Value *find_reaching(Builder *builder, Field *field, Run run, Value *bound)
{
    Value *tree = load_tree(builder, tree_of_maxima(field), FIELDS(field));
    return emit_call(builder, CALL_tree_find_reaching, VALUES(tree, run.begin, run.end, bound));
}

Run whole_run(Builder *builder, Field *field)
{
    Value *tree = load_tree(builder, tree_of_maxima(field), FIELDS(field));
    return (Run){emit_zero(builder, MACHINE_I64), emit_call(builder, CALL_tree_rows, VALUES(tree))};
}

State *find_order(Module *module, FieldList keys, const bool *descending)
{
    return find_summary(module, STATE_ORDER, 0, keys, descending);
}

Value *find_nth(Builder *builder, FieldList keys, const bool *descending, Run run, Value *number)
{
    State *order = find_order(builder->module, keys, descending);
    return emit_call(
        builder, CALL_tree_nth,
        VALUES(load_tree(builder, TREE_RANKS, order->fields), run.begin, run.end, number));
}

Value *find_sorted(Builder *builder, Field *field, Run run, Value *bound, bool strict)
{
    Call call = field->type == MACHINE_TEXT
                    ? strict ? CALL_tree_find_text_above : CALL_tree_find_text
                : strict ? CALL_tree_find_above
                         : CALL_tree_find;
    return emit_call(
        builder, call,
        VALUES(load_tree(builder, TREE_SORTED, FIELDS(field)), run.begin, run.end, bound));
}

Run find_equal(Builder *builder, Field *field, Run run, Value *value)
{
    run.begin = find_sorted(builder, field, run, value, false);
    run.end = find_sorted(builder, field, run, value, true);
    return run;
}

/* Unlike negation, it cannot overflow. */
Value *emit_reversed(Builder *builder, Value *value)
{
    value = emit_convert(builder, MAX(value->type, MACHINE_I8), value);
    return emit_binary(builder, OPCODE_SUBTRACT, emit_number(builder, value->type, -1), value);
}
