/* Each group finds the number of its chosen row, and loads only that.
 *
 * An order with one short key fits in an integer above the row's number. That is the row's rank,
 * and a group keeps the least or the greatest. For any other order, the rows are sorted by their
 * groups' keys and then by it. The groups are sorted by the same keys, so the running total of
 * their sizes says where the rows of each begin. The sorted rows are never gathered. */

#include "passes/lower/choices.h"

#include "passes/lower/runs.h"
#include "passes/plan/holistic.h"
#include "support/integers.h"

/* What an I128 has left below a sign, a NULL flag and 64 bits. */
enum { ROW_NUMBER_BITS = 61 };

typedef struct Choice {
    Column *column;
    const Expression *aggregate;
    State *order;       /* null if rows have ranks */
    void *count, *rank; /* as reduced */
    Operand place; /* among the group's sorted rows, or the row's own number if it has a rank */
} Choice;

Value *lower_candidacy(Row *row, const Expression *aggregate)
{
    if (is_quantile(aggregate))
        return lower_aggregate_argument(row, aggregate).valid;
    return aggregate->filter ? lower_condition(row, aggregate->filter) : emit_true(&row->builder);
}

static void add_own_keys(Lowering *lowering, SortKeys *keys, const Expression *aggregate,
                         Value *is_candidate)
{
    Row *row = &lowering->row;
    size_t first = aggregate->arguments.count - aggregate->directions.count;
    row->reached = is_candidate;
    FOR_EACH (direction, aggregate->directions) {
        const Expression *key = aggregate->arguments.items[first + direction_index];
        Operand operand = lower_value(row, key);
        if (is_quantile(aggregate))
            operand.valid = emit_true(lowering->builder);
        add_sort_keys(lowering, keys, key->type, operand, direction);
    }
    row->reached = emit_true(lowering->builder);
}

void add_choice_keys(Lowering *lowering, SortKeys *keys, const Expression *aggregate,
                     Value *is_candidate)
{
    if (aggregate->directions.count > 0 && !is_constant(is_candidate))
        add_sort_keys(lowering, keys, TYPE(BOOLEAN),
                      (Operand){is_candidate, emit_true(lowering->builder), NULL},
                      (Direction){.descending = true});
    add_own_keys(lowering, keys, aggregate, is_candidate);
}

/* `count` times the fraction, rounded. A DECIMAL is applied exactly, if the product fits. */
static Value *share_of(Builder *builder, Value *count, Value *fraction, int scale, bool rounds_up)
{
    if (machine_is_float(fraction->type)) {
        Value *share = emit_binary(builder, OPCODE_MULTIPLY,
                                   emit_convert(builder, MACHINE_F64, count), fraction);
        return emit_unary(builder, rounds_up ? OPCODE_CEILING : OPCODE_FLOOR, share);
    }
    Int128 unit = power_of_ten(scale);
    Value *share = emit_binary(builder, OPCODE_MULTIPLY, emit_convert(builder, MACHINE_I128, count),
                               emit_convert(builder, MACHINE_I128, fraction));
    return emit_with_number(builder, OPCODE_DIVIDE,
                            emit_with_number(builder, OPCODE_ADD, share, rounds_up ? unit - 1 : 0),
                            unit);
}

static Value *as_count(Builder *builder, Value *number)
{
    return emit_convert(builder, MACHINE_I64,
                        machine_is_float(number->type)
                            ? emit_call(builder, CALL_double_to_integer, VALUES(number))
                            : number);
}

static Value *quantile_place(Row *row, Aggregate quantile, Value *count, const Expression *fraction)
{
    enum { LARGEST_EXACT_SCALE = 18 };
    Builder *builder = &row->builder;
    int scale = fraction->type.scale;
    Value *share = lower_value(row, fraction).value,
          *last = emit_with_number(builder, OPCODE_SUBTRACT, count, 1);
    if (scale > LARGEST_EXACT_SCALE)
        share = emit_call(builder, CALL_decimal_to_double,
                          VALUES(share, emit_number(builder, MACHINE_I32, scale)));
    if (quantile != AGGREGATE_QUANTILE)
        return as_count(
            builder, share_of(builder, last, share, scale, quantile == AGGREGATE_QUANTILE_ABOVE));
    Value *place =
        emit_with_number(builder, OPCODE_SUBTRACT,
                         as_count(builder, share_of(builder, count, share, scale, true)), 1);
    if (machine_is_float(share->type)) {
        Value *all = emit_convert(builder, MACHINE_F64, count);
        Value *rest = emit_binary(builder, OPCODE_SUBTRACT, all,
                                  emit_binary(builder, OPCODE_MULTIPLY, all, share));
        place = emit_binary(builder, OPCODE_SUBTRACT, last,
                            as_count(builder, emit_unary(builder, OPCODE_FLOOR, rest)));
    }
    return place;
}

/* A bad fraction fails, but perhaps only after its place has been used. */
Value *chosen_place(Row *row, const Expression *aggregate, Value *count)
{
    Builder *builder = &row->builder;
    Value *zero = emit_zero(builder, MACHINE_I64);
    if (aggregate->aggregate == AGGREGATE_FIRST)
        return zero;
    Value *place = emit_with_number(builder, OPCODE_SUBTRACT, count, 1);
    if (is_quantile(aggregate))
        place = emit_minimum(
            builder, place,
            quantile_place(row, aggregate->aggregate, count, aggregate->arguments.items[1]));
    return emit_maximum(builder, place, zero);
}

static bool has_rank(const Expression *aggregate)
{
    size_t keys = aggregate->directions.count;
    bool is_short = machine_size(type_machine(LAST(aggregate->arguments)->type)) <= sizeof(int64_t);
    return !is_quantile(aggregate) && (keys == 0 || (keys == 1 && is_short));
}

/* Groups may come in any order, so a dictionary's codes will do for theirs. */
static SortKeys group_keys(const Choices *choices, bool of_input)
{
    Lowering *lowering = choices->lowering;
    SortKeys keys = {0};
    for (size_t index = 0; index < choices->plan->key_count; index++) {
        const Column *key = choices->plan->columns.items[index];
        Operand operand =
            of_input ? lower_operand(&lowering->row, choices->plan->expressions.items[index])
                     : lowering->row.columns[key->id];
        add_sort_keys(lowering, &keys, key->type, operand, (Direction){0});
    }
    return keys;
}

/* That of a quantile whose fraction is known. Its places are then all that need be sorted. */
static Focus focus_of(Row *row, const Expression *aggregate)
{
    if (!is_quantile(aggregate))
        return (Focus){0};
    const Expression *fraction = aggregate->arguments.items[1];
    row->reached = emit_false(&row->builder);
    Value *share = emit_convert(&row->builder, MACHINE_F64, lower_value(row, fraction).value);
    row->reached = emit_true(&row->builder);
    if (!is_constant(share))
        return (Focus){0};
    double percent = 100 * share->constant.real / (double)power_of_ten(fraction->type.scale);
    return percent >= 0 && percent <= 100 ? (Focus){(uint8_t)percent, (uint8_t)(100 - percent)}
                                          : (Focus){0};
}

/* Aggregates that have the same keys share an order. */
static void focus_orders(const Choices *choices)
{
    FOR_EACH (choice, choices->all)
        if (choice->order)
            choice->order->focus = (Focus){100, 100};
    FOR_EACH (choice, choices->all) {
        if (!choice->order)
            continue;
        Focus own = focus_of(&choices->lowering->row, choice->aggregate);
        Focus *shared = &choice->order->focus;
        *shared = (Focus){MIN(shared->low_percent, own.low_percent),
                          MIN(shared->high_percent, own.high_percent)};
    }
}

static void sort_candidates(Choices *choices)
{
    Lowering *lowering = choices->lowering;
    begin_scan(lowering, &choices->rows);
    NewBuffer unsorted = begin_buffer(lowering, "unsorted", choices->plan->input);
    FOR_EACH (choice, choices->all) {
        if (has_rank(choice->aggregate))
            continue;
        SortKeys keys = group_keys(choices, true);
        add_choice_keys(lowering, &keys, choice->aggregate,
                        lower_candidacy(&lowering->row, choice->aggregate));
        choice->order = find_order(lowering->module, buffer_keys(lowering, &unsorted, keys.values),
                                   keys.descending.items);
    }
    focus_orders(choices);
    choices->rows = end_buffer(lowering, unsorted);
}

Choices begin_choices(Lowering *lowering, Plan *plan)
{
    Choices choices = {lowering, plan, .rows = lower_plan(lowering, plan->input)};
    for (size_t index = plan->key_count; index < plan->columns.count; index++) {
        const Expression *aggregate = plan->expressions.items[index];
        if (!chooses_a_row(aggregate))
            continue;
        PUSH(lowering->arena, choices.all, NEW(lowering->arena, Choice));
        *LAST(choices.all) = (Choice){plan->columns.items[index], .aggregate = aggregate};
        choices.sorts |= !has_rank(aggregate);
    }
    if (choices.sorts)
        sort_candidates(&choices);
    return choices;
}

/* Fewer bits may let the facts narrow a rank. */
static Int128 row_number_limit(const State *rows)
{
    bool is_known = rows->kind == STATE_TABLE && rows->rows <= INT32_MAX;
    return (Int128)1 << (is_known ? ceiling_log2(rows->rows + 1) : ROW_NUMBER_BITS);
}

static Value *append_digit(Builder *builder, Value *number, Int128 base, Value *digit)
{
    return emit_binary(builder, OPCODE_ADD,
                       emit_with_number(builder, OPCODE_MULTIPLY, number, base),
                       emit_convert(builder, MACHINE_I128, digit));
}

static Value *lower_rank(Lowering *lowering, const Expression *aggregate, Value *is_candidate)
{
    Builder *builder = lowering->builder;
    SortKeys keys = {0};
    add_own_keys(lowering, &keys, aggregate, is_candidate);
    Value *rank = emit_zero(builder, MACHINE_I128);
    FOR_EACH (key, keys.values)
        rank = append_digit(builder, rank, (Int128)1 << 8 * machine_size(key->type),
                            AT(keys.descending, key_index) ? emit_reversed(builder, key) : key);
    return append_digit(builder, rank, row_number_limit(builder->pipeline->source),
                        builder->pipeline->row);
}

void reduce_choices(Choices *choices, Reducer *reducer)
{
    Lowering *lowering = choices->lowering;
    Builder *builder = lowering->builder;
    Value *one = emit_number(builder, MACHINE_I64, 1);
    FOR_EACH (choice, choices->all) {
        const Expression *aggregate = choice->aggregate;
        builder->span = aggregate->span;
        Value *is_candidate = lower_candidacy(&lowering->row, aggregate);
        choice->count = reducer->reduce(reducer, "count", REDUCE_ADD, one, is_candidate);
        if (choice->order)
            choices->size = reducer->reduce(reducer, "count", REDUCE_ADD, one, emit_true(builder));
        else
            choice->rank = reducer->reduce(
                reducer, "rank", aggregate->aggregate == AGGREGATE_FIRST ? REDUCE_MIN : REDUCE_MAX,
                lower_rank(lowering, aggregate, is_candidate), is_candidate);
    }
}

static Operand find_place(const Choices *choices, const Choice *choice, Reducer *reducer)
{
    Row *row = &choices->lowering->row;
    Builder *builder = &row->builder;
    Value *count = reducer->read(reducer, choice->count);
    Operand place = {.valid = row->reached = is_positive(builder, count)};
    if (choice->order) {
        place.value = chosen_place(row, choice->aggregate, count);
    } else {
        Value *number = emit_with_number(builder, OPCODE_AND, reducer->read(reducer, choice->rank),
                                         row_number_limit(choices->rows.state) - 1);
        place.value = emit_convert(builder, MACHINE_I64, number);
        place.value = value_or_zero(builder, place);
    }
    row->reached = emit_true(builder);
    return place;
}

/* Goes on in a scan of the groups in order. Returns how many rows those before this one have. */
static Value *sort_groups(const Choices *choices, Value *size)
{
    Lowering *lowering = choices->lowering;
    Builder *builder = lowering->builder;
    NewBuffer groups = begin_buffer(lowering, "unsorted", choices->plan);
    Field *sizes = buffer_value(lowering, &groups, "size", size);
    FieldList places = {0};
    FOR_EACH (choice, choices->all) {
        PUSH(lowering->arena, places,
             buffer_value(lowering, &groups, "place", choice->place.value));
        PUSH(lowering->arena, places,
             buffer_value(lowering, &groups, "found", choice->place.valid));
    }
    Value *position = begin_sorted_scan(lowering, groups, group_keys(choices, false), -1);
    State *order = builder->pipeline->source;

    lowering->columns = (ColumnList){0};
    NewBuffer sorted = begin_buffer(lowering, "sizes", choices->plan);
    sizes = buffer_value(lowering, &sorted, "size", emit_load(builder, sizes, position));
    end_buffer(lowering, sorted);

    begin_pipeline(lowering, order);
    position = emit_load(builder, order->fields.items[0], builder->pipeline->row);
    bind_row(lowering, &groups.relation, position);
    FOR_EACH (choice, choices->all) {
        choice->place.value = emit_load(builder, AT(places, 2 * choice_index), position);
        choice->place.valid = emit_load(builder, AT(places, 2 * choice_index + 1), position);
    }
    return total_before(builder, sizes, builder->pipeline->row);
}

static void bind_choice(const Choices *choices, const Choice *choice, Value *group_start)
{
    Lowering *lowering = choices->lowering;
    Builder *builder = lowering->builder;
    builder->span = choice->aggregate->span;
    Value *number = choice->place.value;
    if (choice->order)
        number = emit_load(builder, choice->order->fields.items[0],
                           emit_binary(builder, OPCODE_ADD, group_start, number));
    ColumnList offered = lowering->columns;
    offered.capacity = 0;
    bind_row(lowering, &choices->rows, number);
    lowering->columns = offered;

    lowering->row.reached = choice->place.valid;
    Operand chosen = lower_operand(&lowering->row, choice->aggregate->arguments.items[0]);
    lowering->row.reached = emit_true(builder);
    chosen.valid = emit_and(builder, chosen.valid, choice->place.valid);
    bind_column(lowering, choice->column, chosen);
}

void bind_choices(Choices *choices, Reducer *reducer)
{
    Builder *builder = choices->lowering->builder;
    FOR_EACH (choice, choices->all)
        choice->place = find_place(choices, choice, reducer);
    Value *group_start =
        choices->sorts && choices->plan->key_count > 0
            ? emit_convert(builder, MACHINE_I64,
                           sort_groups(choices, reducer->read(reducer, choices->size)))
            : emit_zero(builder, MACHINE_I64);
    FOR_EACH (choice, choices->all)
        bind_choice(choices, choice, group_start);
}
