/* Aggregation, from upsert and reduce. A DISTINCT aggregate first gathers its values
 * as keys of another map, which a further pipeline then reduces into the same groups.
 * Those that choose a row are in choices.c. */

#include "passes/lower/choices.h"
#include "passes/plan/estimate.h"
#include "passes/plan/holistic.h"

/* A value as keys of a map. */
typedef struct {
    Type type;
    Field *value, *validity;
    State *dictionary;
} StoredKey;

typedef struct {
    Accumulator accumulator;
    State *distinct; /* the map of its values */
    StoredKey distinct_key;
} Slot;

typedef struct {
    Reducer reducer;
    Lowering *lowering;
    Builder *builder;
    Plan *plan;
    Choices choices;
    State *map;
    StoredKey *keys;
    Slot *slots;  /* by column, as are the keys */
    Value *entry; /* in the current pipeline */
} Grouping;

static State *add_map(const Grouping *grouping, const char *name)
{
    State *map = module_add_state(grouping->lowering->module, STATE_MAP, name);
    map->span = plan_span(grouping->plan);
    map->estimate = map->groups = estimate_rows(grouping->lowering->query, grouping->plan->input);
    return map;
}

static Field *add_key(const Grouping *grouping, State *map, const char *name, Value *value,
                      ValueList *values)
{
    PUSH(grouping->lowering->arena, *values, value);
    return state_add_field(grouping->lowering->module, map, name, key_type(value->type));
}

static StoredKey store_key(const Grouping *grouping, State *map, const char *name, Type type,
                           Operand operand, ValueList *values)
{
    StoredKey key = {.type = type, .dictionary = operand.dictionary};
    operand.value = to_comparable(grouping->builder, type, operand.value);
    key.value = add_key(grouping, map, name, value_or_zero(grouping->builder, operand), values);
    if (!is_integer_constant(operand.valid, 1))
        key.validity = add_key(grouping, map, "valid", operand.valid, values);
    return key;
}

static Value *load(const Grouping *grouping, Field *field)
{
    return emit_load(grouping->builder, field, grouping->builder->pipeline->row);
}

static Operand load_key(const Grouping *grouping, const StoredKey *key)
{
    Builder *builder = grouping->builder;
    return (Operand){
        restore_reduced(builder, key->type, key->dictionary, load(grouping, key->value)),
        key->validity ? is_positive(builder, load(grouping, key->validity)) : emit_true(builder),
        key->dictionary};
}

/* Aggregates that need the same accumulator share it. */
static void *reduce_in_map(Reducer *reducer, const char *name, Reduction reduction, Value *value,
                           Value *condition)
{
    const Grouping *grouping = (const Grouping *)reducer;
    FOR_EACH (earlier, grouping->builder->pipeline->body)
        if (earlier->opcode == OPCODE_REDUCE && earlier->field->reduction == reduction &&
            earlier->operands.items[1] == value && earlier->operands.items[2] == condition)
            return earlier->field;
    Field *field = state_add_field(grouping->lowering->module, grouping->map, name, value->type);
    field->reduction = reduction;
    emit_reduce(grouping->builder, field, grouping->entry, value, condition);
    return field;
}

static Value *read_from_map(Reducer *reducer, void *field)
{
    return load((const Grouping *)reducer, field);
}

static void reduce_column(Grouping *grouping, size_t position, Operand operand)
{
    const Plan *plan = grouping->plan;
    const Expression *aggregate = plan->expressions.items[position];
    grouping->builder->span = aggregate->span;
    grouping->slots[position].accumulator =
        accumulate(&grouping->reducer, aggregate, plan->columns.items[position]->name, operand,
                   plan->key_count == 0);
    grouping->builder->span = plan_span(plan);
}

static bool needs_distinct_values(const Expression *aggregate)
{
    Aggregate kind = aggregate->aggregate;
    return aggregate->distinct &&
           (kind == AGGREGATE_COUNT || kind == AGGREGATE_SUM || kind == AGGREGATE_AVERAGE);
}

static void find_entry(Grouping *grouping, ValueList keys)
{
    grouping->entry = keys.count == 0 ? emit_zero(grouping->builder, MACHINE_I32)
                                      : emit_upsert(grouping->builder, grouping->map, keys);
}

static void gather_distinct(const Grouping *grouping, size_t position, ValueList keys)
{
    const Expression *aggregate = grouping->plan->expressions.items[position];
    Slot *slot = &grouping->slots[position];
    State *map = slot->distinct = add_map(grouping, "distinct");
    ValueList values = {0};
    FOR_EACH (key, keys)
        add_key(grouping, map, grouping->map->fields.items[key_index]->name, key, &values);
    slot->distinct_key =
        store_key(grouping, map, "value", aggregate->arguments.items[0]->type,
                  lower_aggregate_argument(&grouping->lowering->row, aggregate), &values);
    emit_upsert(grouping->builder, map, values);
}

static void reduce_distinct(Grouping *grouping, size_t position)
{
    const Slot *slot = &grouping->slots[position];
    begin_pipeline(grouping->lowering, slot->distinct);
    ValueList keys = {0};
    for (size_t index = 0; index < map_key_count(grouping->map); index++)
        PUSH(grouping->lowering->arena, keys, load(grouping, slot->distinct->fields.items[index]));
    find_entry(grouping, keys);
    reduce_column(grouping, position, load_key(grouping, &slot->distinct_key));
    end_pipeline(grouping->lowering);
}

/* Each group is also in every map of distinct values, so those alone can make the groups. */
static bool only_has_distinct_aggregates(const Plan *plan)
{
    FOR_EACH (expression, plan->expressions)
        if (expression_index < plan->key_count ? !equal_means_same(expression->type)
                                               : !needs_distinct_values(expression))
            return false;
    return plan->columns.count > plan->key_count;
}

static void reduce_input(Grouping *grouping)
{
    Lowering *lowering = grouping->lowering;
    const Plan *plan = grouping->plan;
    ValueList keys = {0};
    Operand *operands = NEW_ARRAY(lowering->arena, Operand, plan->columns.count);
    FOR_EACH (column, plan->columns) {
        const Expression *expression = plan->expressions.items[column_index];
        if (column_index < plan->key_count) {
            operands[column_index] = lower_operand(&lowering->row, expression);
            grouping->keys[column_index] = store_key(grouping, grouping->map, column->name,
                                                     column->type, operands[column_index], &keys);
        } else if (needs_distinct_values(expression)) {
            gather_distinct(grouping, column_index, keys);
        } else if (!chooses_a_row(expression)) {
            operands[column_index] = lower_aggregate_argument(&grouping->lowering->row, expression);
        }
    }
    if (only_has_distinct_aggregates(plan))
        return;

    find_entry(grouping, keys);
    FOR_EACH (column, plan->columns) {
        Operand operand = operands[column_index];
        /* The key does not tell -0.0 from 0.0, nor a month from 30 days, so one of the values is
         * kept. */
        if (column_index < plan->key_count && !equal_means_same(column->type))
            grouping->slots[column_index].accumulator.value = reduce_in_map(
                &grouping->reducer, column->name, REDUCE_MAX,
                type_is_float(column->type) ? float_to_ordered(grouping->builder, operand.value)
                                            : operand.value,
                emit_true(grouping->builder));
        else if (column_index >= plan->key_count && operand.value)
            reduce_column(grouping, column_index, operand);
    }
    reduce_choices(&grouping->choices, &grouping->reducer);
}

static Operand finish_column(Grouping *grouping, size_t position)
{
    Builder *builder = grouping->builder;
    const Accumulator *accumulator = &grouping->slots[position].accumulator;
    if (position < grouping->plan->key_count) {
        Operand key = load_key(grouping, &grouping->keys[position]);
        if (accumulator->value)
            key.value = restore_reduced(builder, grouping->keys[position].type, NULL,
                                        load(grouping, accumulator->value));
        return key;
    }
    return finish_aggregate(&grouping->reducer, accumulator,
                            grouping->plan->expressions.items[position]);
}

Relation lower_aggregate(Lowering *lowering, Plan *plan)
{
    Grouping grouping = {.reducer = {&lowering->row, reduce_in_map, read_from_map},
                         .lowering = lowering,
                         .builder = lowering->builder,
                         .plan = plan,
                         .choices = begin_choices(lowering, plan),
                         .keys = NEW_ARRAY(lowering->arena, StoredKey, plan->key_count),
                         .slots = NEW_ARRAY(lowering->arena, Slot, plan->columns.count)};
    grouping.map = add_map(&grouping, plan->key_count > 0 ? "groups" : "totals");
    grouping.map->groups = estimate_rows(lowering->query, plan);
    if (plan->key_count == 0) {
        grouping.map->strategy = MAP_DIRECT;
        grouping.map->rows = 1;
    }
    begin_scan(lowering, &grouping.choices.rows);
    reduce_input(&grouping);
    end_pipeline(lowering);
    for (size_t position = plan->key_count; position < plan->columns.count; position++)
        if (grouping.slots[position].distinct)
            reduce_distinct(&grouping, position);

    begin_pipeline(lowering, grouping.map);
    FOR_EACH (column, plan->columns) {
        const Expression *expression = plan->expressions.items[column_index];
        grouping.builder->span = expression->span;
        if (column_index < plan->key_count || !chooses_a_row(expression))
            bind_column(lowering, column, finish_column(&grouping, column_index));
    }
    bind_choices(&grouping.choices, &grouping.reducer);
    grouping.builder->span = NO_SPAN;
    return end_in_buffer(lowering, "aggregated", plan);
}
