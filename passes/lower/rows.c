/* The row in a pipeline: where its columns come from, and where they go. */

#include "passes/lower/operators.h"

#include "passes/plan/estimate.h"

void begin_pipeline(Lowering *lowering, State *source)
{
    FOR_EACH (column, lowering->bound)
        lowering->row.columns[column->id] = (Operand){0};
    lowering->bound.count = 0;
    lowering->row.builder = builder_start(lowering->module, source);
    lowering->row.reached = emit_true(lowering->builder);
    lowering->columns = (ColumnList){0};
}

void begin_scan(Lowering *lowering, const Relation *relation)
{
    begin_pipeline(lowering, relation->state);
    bind_row(lowering, relation, lowering->builder->pipeline->row);
}

void end_pipeline(Lowering *lowering)
{
    PUSH(lowering->arena, lowering->module->pipelines, lowering->builder->pipeline);
}

void bind_column(Lowering *lowering, Column *column, Operand operand)
{
    if (!operand.value->name && !is_leaf(operand.value) && operand.value->opcode != OPCODE_CONVERT)
        operand.value->name = column->name;
    lowering->row.columns[column->id] = operand;
    PUSH(lowering->arena, lowering->columns, column);
    PUSH(lowering->arena, lowering->bound, column);
}

void bind_row(Lowering *lowering, const Relation *relation, Value *row)
{
    FOR_EACH (stored, relation->columns)
        bind_column(lowering, stored.column, load_column(lowering->builder, &stored, row));
}

void filter_by(Lowering *lowering, ExpressionList conditions)
{
    FOR_EACH (condition, conditions)
        emit_filter(lowering->builder, lower_condition(&lowering->row, condition));
}

Relation declare_buffer(Lowering *lowering, const char *name, Plan *plan, bool all_nullable)
{
    Module *module = lowering->module;
    Relation buffer = {.state = module_add_state(module, STATE_BUFFER, name)};
    buffer.state->estimate = estimate_rows(lowering->query, plan);
    FOR_EACH (column, lowering->columns) {
        Operand operand = lowering->row.columns[column->id];
        StoredColumn stored = {
            .column = column,
            .value = state_add_field(module, buffer.state, column->name, operand.value->type),
            .dictionary = operand.dictionary};
        if (all_nullable || !is_integer_constant(operand.valid, 1))
            stored.validity = add_validity_field(module, buffer.state, column->name);
        PUSH(lowering->arena, buffer.columns, stored);
    }
    return buffer;
}

static ValueList values_for(Lowering *lowering, const Relation *buffer)
{
    ValueList values = {0};
    FOR_EACH (stored, buffer->columns) {
        Operand operand = lowering->row.columns[stored.column->id];
        PUSH(lowering->arena, values, operand.value);
        if (stored.validity)
            PUSH(lowering->arena, values, operand.valid);
    }
    return values;
}

void end_with_append(Lowering *lowering, const Relation *buffer)
{
    emit_append(lowering->builder, buffer->state, values_for(lowering, buffer));
    end_pipeline(lowering);
}

Relation end_in_buffer(Lowering *lowering, const char *name, Plan *plan)
{
    return end_in_keyed_buffer(lowering, name, plan, (ValueList){0}, NULL);
}

Relation end_in_keyed_buffer(Lowering *lowering, const char *name, Plan *plan, ValueList keys,
                             FieldList *fields)
{
    Relation buffer = declare_buffer(lowering, name, plan, false);
    ValueList values = values_for(lowering, &buffer);
    FOR_EACH (key, keys) {
        size_t position = 0;
        while (position < values.count && values.items[position] != key)
            position++;
        if (position == values.count) {
            state_add_field(lowering->module, buffer.state, "key", key->type);
            PUSH(lowering->arena, values, key);
        }
        PUSH(lowering->arena, *fields, buffer.state->fields.items[position]);
    }
    emit_append(lowering->builder, buffer.state, values);
    end_pipeline(lowering);
    return buffer;
}
