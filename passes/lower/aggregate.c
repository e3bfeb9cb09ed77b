/* Aggregation, from upsert and reduce.
 *
 * Accumulators only add, or keep the least or greatest of integers or text, so
 * that they merge in any order. Everything else is arithmetic before and after:
 * an average is a sum and a count, and a float's minimum is that of its ordered
 * bits. A DISTINCT aggregate first gathers its values as keys of another map,
 * which a further pipeline then reduces into the same groups. */

#include "passes/lower/operators.h"

#include "passes/plan/estimate.h"

#define TWO_TO_THE_64 ((Int128)1 << 64)

/* A value as keys of a map. */
typedef struct {
    Type type;
    Field *value, *validity;
    State *dictionary;
} StoredKey;

typedef struct {
    Field *value;
    Field *high;  /* for a sum of 128-bit values, whose halves are summed apart */
    Field *count; /* null if the group cannot be without a value */
    State *dictionary;
    State *distinct; /* the map of its values */
    StoredKey distinct_key;
} Accumulator;

typedef struct {
    Lowering *lowering;
    Builder *builder;
    Plan *plan;
    State *map;
    StoredKey *keys;
    Accumulator *accumulators; /* by column, as are the keys */
    Value *entry;              /* in the current pipeline */
} Grouping;

static State *add_map(const Grouping *grouping, const char *name)
{
    State *map = module_add_state(grouping->lowering->module, STATE_MAP, name);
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

static Value *is_positive(Builder *builder, Value *value)
{
    return emit_binary(builder, OPCODE_LESS, emit_zero(builder, value->type), value);
}

/* Undoes `to_comparable`, and the widening to an accumulator or key. */
static Value *restore(Builder *builder, Type type, const State *dictionary, Value *value)
{
    if (type_is_float(type))
        return float_from_ordered(builder, type, value);
    if (type.kind == TYPE_BOOLEAN)
        return is_positive(builder, value);
    return emit_convert(builder, dictionary ? MACHINE_I32 : type_machine(type), value);
}

static Operand load_key(const Grouping *grouping, const StoredKey *key)
{
    Builder *builder = grouping->builder;
    return (Operand){restore(builder, key->type, key->dictionary, load(grouping, key->value)),
                     key->validity ? is_positive(builder, load(grouping, key->validity))
                                   : emit_true(builder),
                     key->dictionary};
}

/* Aggregates that need the same accumulator share it. */
static Field *accumulate(const Grouping *grouping, const char *name, Reduction reduction,
                         Value *value, Value *condition)
{
    FOR_EACH (earlier, grouping->builder->pipeline->body)
        if (earlier->opcode == OPCODE_REDUCE && earlier->field->reduction == reduction &&
            earlier->operands.items[1] == value && earlier->operands.items[2] == condition)
            return earlier->field;
    Field *field = state_add_field(grouping->lowering->module, grouping->map, name, value->type);
    field->reduction = reduction;
    emit_reduce(grouping->builder, field, grouping->entry, value, condition);
    return field;
}

/* Neither half of a 128-bit value can overflow its sum. The low half is signed, so
 * that for values that fit 64 bits the facts prove the high half to be zero. */
static void accumulate_sum(const Grouping *grouping, Accumulator *sum, Operand operand)
{
    Builder *builder = grouping->builder;
    Value *low = operand.value;
    if (machine_is_integer(low->type))
        low = emit_convert(builder, MACHINE_I128, emit_convert(builder, MACHINE_I64, low));
    sum->value = accumulate(grouping, "sum", REDUCE_ADD, low, operand.valid);
    if (operand.value->type != MACHINE_I128)
        return;
    Value *high = emit_binary(builder, OPCODE_SUBTRACT,
                              emit_with_number(builder, OPCODE_SHIFT_RIGHT, operand.value, 64),
                              emit_with_number(builder, OPCODE_SHIFT_RIGHT, low, 64));
    sum->high = accumulate(grouping, "sum_high", REDUCE_ADD, high, operand.valid);
}

/* What MIN, MAX or ANY keeps. ANY keeps the code of a text. */
static void accumulate_choice(const Grouping *grouping, Accumulator *choice,
                              const Expression *aggregate, const char *name, Operand operand)
{
    Builder *builder = grouping->builder;
    bool any = aggregate->aggregate == AGGREGATE_ANY;
    Type type = aggregate->type;
    if (!any)
        operand = decoded(builder, operand);
    Value *value = operand.value;
    if (type_is_float(type)) {
        value = float_to_ordered(builder, value);
    } else if (type.kind == TYPE_BOOLEAN) {
        value = emit_convert(builder, MACHINE_I8, value);
    } else if (type.kind == TYPE_INTERVAL && !any) {
        value = emit_call(builder, CALL_interval_rank, VALUES(value));
        fail_if(&grouping->lowering->row, aggregate,
                emit_and(builder, operand.valid,
                         emit_with_number(builder, OPCODE_EQUAL, value, FAILED_I128)),
                "an interval is too long for min and max", NULL);
    }
    Reduction reduction = aggregate->aggregate == AGGREGATE_MIN ? REDUCE_MIN
                          : any && value->type == MACHINE_TEXT  ? REDUCE_ANY
                                                                : REDUCE_MAX;
    choice->dictionary = operand.dictionary;
    choice->value = accumulate(grouping, name, reduction, value, operand.valid);
}

/* `operand.valid` says whether the row counts. */
static void accumulate_aggregate(const Grouping *grouping, size_t position, Operand operand)
{
    const Expression *aggregate = grouping->plan->expressions.items[position];
    Accumulator *accumulator = &grouping->accumulators[position];
    Aggregate kind = aggregate->aggregate;
    if (kind == AGGREGATE_SUM || kind == AGGREGATE_AVERAGE)
        accumulate_sum(grouping, accumulator, operand);
    else if (kind != AGGREGATE_COUNT)
        accumulate_choice(grouping, accumulator, aggregate,
                          grouping->plan->columns.items[position]->name, operand);

    bool may_be_empty = grouping->plan->key_count == 0 || !is_integer_constant(operand.valid, 1);
    if (kind == AGGREGATE_COUNT || kind == AGGREGATE_AVERAGE || may_be_empty)
        accumulator->count =
            accumulate(grouping, "count", REDUCE_ADD,
                       emit_number(grouping->builder, MACHINE_I64, 1), operand.valid);
}

static Operand lower_argument(const Grouping *grouping, const Expression *aggregate)
{
    Row *row = &grouping->lowering->row;
    Builder *builder = grouping->builder;
    Value *counts =
        aggregate->filter ? lower_condition(row, aggregate->filter) : emit_true(builder);
    if (aggregate->arguments.count == 0)
        return (Operand){counts, counts, NULL};
    row->reached = counts;
    Operand operand = lower_operand(row, aggregate->arguments.items[0]);
    row->reached = emit_true(builder);
    operand.valid = emit_and(builder, operand.valid, counts);
    return operand;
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
    Accumulator *accumulator = &grouping->accumulators[position];
    State *map = accumulator->distinct = add_map(grouping, "distinct");
    ValueList values = {0};
    FOR_EACH (key, keys)
        add_key(grouping, map, grouping->map->fields.items[key_index]->name, key, &values);
    accumulator->distinct_key =
        store_key(grouping, map, "value", aggregate->arguments.items[0]->type,
                  lower_argument(grouping, aggregate), &values);
    emit_upsert(grouping->builder, map, values);
}

static void reduce_distinct(Grouping *grouping, size_t position)
{
    const Accumulator *accumulator = &grouping->accumulators[position];
    begin_pipeline(grouping->lowering, accumulator->distinct);
    ValueList keys = {0};
    for (size_t index = 0; index < map_key_count(grouping->map); index++)
        PUSH(grouping->lowering->arena, keys,
             load(grouping, accumulator->distinct->fields.items[index]));
    find_entry(grouping, keys);
    accumulate_aggregate(grouping, position, load_key(grouping, &accumulator->distinct_key));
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
        } else {
            operands[column_index] = lower_argument(grouping, expression);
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
            grouping->accumulators[column_index].value = accumulate(
                grouping, column->name, REDUCE_MAX,
                type_is_float(column->type) ? float_to_ordered(grouping->builder, operand.value)
                                            : operand.value,
                emit_true(grouping->builder));
        else if (column_index >= plan->key_count && operand.value)
            accumulate_aggregate(grouping, column_index, operand);
    }
}

static Value *finish_sum(const Grouping *grouping, const Accumulator *sum,
                         const Expression *aggregate)
{
    Builder *builder = grouping->builder;
    Value *total = load(grouping, sum->value);
    if (machine_is_float(total->type))
        return total;
    Value *overflowed = emit_false(builder);
    if (sum->high) {
        Value *high = load(grouping, sum->high);
        Value *top = emit_binary(builder, OPCODE_ADD, high,
                                 emit_with_number(builder, OPCODE_SHIFT_RIGHT, total, 64));
        overflowed = is_outside(builder, top, machine_range(MACHINE_I64));
        total = emit_binary(builder, OPCODE_ADD, total,
                            emit_with_number(builder, OPCODE_MULTIPLY, high, TWO_TO_THE_64));
    }
    if (aggregate->aggregate == AGGREGATE_SUM)
        overflowed =
            emit_or(builder, overflowed, is_outside(builder, total, type_range(aggregate->type)));
    fail_if(&grouping->lowering->row, aggregate, overflowed, "overflow: the sum is out of range",
            NULL);
    return total;
}

static Value *finish_average(const Grouping *grouping, const Expression *aggregate, Value *sum,
                             Value *count)
{
    Builder *builder = grouping->builder;
    if (machine_is_float(sum->type))
        return emit_binary(builder, OPCODE_DIVIDE, sum, emit_convert(builder, MACHINE_F64, count));
    Value *scale = emit_number(builder, MACHINE_I32, aggregate->arguments.items[0]->type.scale);
    return emit_call(builder, CALL_decimal_average, VALUES(sum, count, scale));
}

static Value *finish_choice(const Grouping *grouping, const Accumulator *choice,
                            const Expression *aggregate, Value *valid)
{
    Builder *builder = grouping->builder;
    Type type = aggregate->type;
    bool any = aggregate->aggregate == AGGREGATE_ANY;
    Value *value = value_or_zero(builder, (Operand){load(grouping, choice->value), valid, NULL});

    if (type.kind == TYPE_INTERVAL && !any)
        return emit_call(builder, CALL_interval_from_rank, VALUES(value));
    return restore(builder, type, choice->dictionary, value);
}

static Operand finish_column(const Grouping *grouping, size_t position)
{
    Builder *builder = grouping->builder;
    const Accumulator *accumulator = &grouping->accumulators[position];
    if (position < grouping->plan->key_count) {
        Operand key = load_key(grouping, &grouping->keys[position]);
        if (accumulator->value)
            key.value = restore(builder, grouping->keys[position].type, NULL,
                                load(grouping, accumulator->value));
        return key;
    }

    const Expression *aggregate = grouping->plan->expressions.items[position];
    Value *count = accumulator->count ? load(grouping, accumulator->count) : NULL;
    Value *valid = count ? is_positive(builder, count) : emit_true(builder);
    switch (aggregate->aggregate) {
    case AGGREGATE_COUNT: return (Operand){count, emit_true(builder), NULL};
    case AGGREGATE_SUM: return (Operand){finish_sum(grouping, accumulator, aggregate), valid, NULL};
    case AGGREGATE_AVERAGE:
        return (Operand){finish_average(grouping, aggregate,
                                        finish_sum(grouping, accumulator, aggregate), count),
                         valid, NULL};
    default:
        return (Operand){finish_choice(grouping, accumulator, aggregate, valid), valid,
                         accumulator->dictionary};
    }
}

Relation lower_aggregate(Lowering *lowering, Plan *plan)
{
    Relation input = lower_plan(lowering, plan->input);
    Grouping grouping = {.lowering = lowering,
                         .builder = lowering->builder,
                         .plan = plan,
                         .keys = NEW_ARRAY(lowering->arena, StoredKey, plan->key_count),
                         .accumulators =
                             NEW_ARRAY(lowering->arena, Accumulator, plan->columns.count)};
    grouping.map = add_map(&grouping, plan->key_count > 0 ? "groups" : "totals");
    grouping.map->groups = estimate_rows(lowering->query, plan);
    if (plan->key_count == 0) {
        grouping.map->strategy = MAP_DIRECT;
        grouping.map->rows = 1;
    }
    begin_scan(lowering, &input);
    reduce_input(&grouping);
    end_pipeline(lowering);
    for (size_t position = plan->key_count; position < plan->columns.count; position++)
        if (grouping.accumulators[position].distinct)
            reduce_distinct(&grouping, position);

    begin_pipeline(lowering, grouping.map);
    FOR_EACH (column, plan->columns)
        bind_column(lowering, column, finish_column(&grouping, column_index));
    return end_in_buffer(lowering, "aggregated", plan);
}
