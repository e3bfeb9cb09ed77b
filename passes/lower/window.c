/* Window functions, in two pipelines over the sorted rows. The first stores what each
 * call needs of a row. The second finds the row's frame, and reads the answer from
 * running totals, a tree or a wavelet matrix, in a time that does not grow with the frame.
 *
 * Only integers are summed by subtracting totals, since that is exact. */

#include "passes/lower/choices.h"
#include "passes/lower/frames.h"
#include "passes/plan/holistic.h"

/* A value that an aggregate reduces, as a field of the sorted rows. */
typedef struct {
    Field *field;
    Field *present; /* null if the field has the identity where a row does not count */
    Reduction reduction;
    const Value *constant; /* if it is one */
} Reduced;

/* What the first pipeline leaves for one call. */
typedef struct {
    Accumulator accumulator;
    StoredColumn value;
    Field *partner;  /* a second value, or the length of a separator */
    FieldList order; /* the keys of an aggregate's own order, in which rows that count come first */
    const bool *descending;
    Flagged counted; /* no flag if every row is */
} Stored;

typedef struct {
    Reducer reducer;
    Frames frames;
    Lowering *lowering;
    Builder *builder;
    Run frame; /* of the call at hand */
} Window;

static Field *store(Window *window, const char *name, Value *value)
{
    return buffer_value(window->lowering, &window->frames.sorted, name, value);
}

static Field *store_flag(Window *window, Value *flag)
{
    return is_integer_constant(flag, 1) ? NULL : store(window, "counts", flag);
}

static void *reduce_in_frames(Reducer *reducer, const char *name, Reduction reduction, Value *value,
                              Value *condition)
{
    Window *window = (Window *)reducer;
    Builder *builder = window->builder;
    Reduced *reduced = NEW(window->lowering->arena, Reduced);
    reduced->reduction = reduction;
    if (reduction == REDUCE_ADD)
        value = value_or_zero(builder, (Operand){value, condition, NULL});
    else
        reduced->present = store_flag(window, condition);
    if (reduction == REDUCE_MIN && value->type != MACHINE_TEXT)
        value = emit_reversed(builder, value);
    reduced->field = store(window, name, value);
    reduced->constant = is_constant(value) ? value : NULL;
    return reduced;
}

static Value *subtract(const Window *window, Value *left, Value *right)
{
    return emit_binary(window->builder, OPCODE_SUBTRACT, left, right);
}

static Value *read_from_frame(Reducer *reducer, void *stored)
{
    const Window *window = (const Window *)reducer;
    Builder *builder = window->builder;
    Reduced reduced = *(const Reduced *)stored;
    Field *field = reduced.field;
    Run frame = window->frame;
    if (reduced.reduction != REDUCE_ADD) {
        bool least = reduced.reduction == REDUCE_MIN, text = field->type == MACHINE_TEXT;
        Value *extreme = combine_run(builder, least && text ? TREE_MIN_TEXT : tree_of_maxima(field),
                                     FIELDS(field, reduced.present), frame);
        return least && !text ? emit_reversed(builder, extreme) : extreme;
    }
    if (machine_is_float(field->type))
        return combine_run(builder, TREE_SUM, FIELDS(field), frame);
    if (reduced.constant)
        return emit_with_number(
            builder, OPCODE_MULTIPLY,
            emit_convert(builder, field->type, subtract(window, frame.end, frame.begin)),
            reduced.constant->constant.integer);
    Value *before = total_before(builder, field, frame.begin);
    return subtract(window, total_before(builder, field, frame.end), before);
}

static StoredColumn store_operand(Window *window, Column *column, Operand operand)
{
    return (StoredColumn){.column = column,
                          .value = store(window, column->name, operand.value),
                          .validity = store_flag(window, operand.valid),
                          .dictionary = operand.dictionary};
}

/* For an aggregate that gives the value of one row. */
static void store_choice(Window *window, const Expression *aggregate, Column *column,
                         Stored *stored)
{
    Lowering *lowering = window->lowering;
    Row *row = &lowering->row;
    Value *counts = row->reached = lower_candidacy(row, aggregate);
    Operand value = lower_operand(row, aggregate->arguments.items[0]);
    SortKeys keys = {0};
    add_choice_keys(lowering, &keys, aggregate, counts);
    stored->value = store_operand(window, column, value);
    stored->counted.flag = store_flag(window, counts);
    stored->order = buffer_keys(lowering, &window->frames.sorted, keys.values);
    stored->descending = keys.descending.items;
}

static void store_pair(Window *window, const Expression *aggregate, const char *name,
                       Stored *stored)
{
    Row *row = &window->lowering->row;
    Builder *builder = window->builder;
    Operand first = decoded(builder, lower_aggregate_argument(row, aggregate));
    row->reached = first.valid;
    Value *second = lower_value(row, aggregate->arguments.items[1]).value;
    row->reached = emit_true(builder);
    if (aggregate->aggregate == AGGREGATE_CONCATENATE) {
        first.value = emit_call(builder, CALL_text_concatenate, VALUES(second, first.value));
        first.value = value_or_zero(builder, first);
        second = emit_call(builder, CALL_text_byte_length, VALUES(second));
    }
    stored->value.value = store(window, name, first.value);
    stored->partner = store(window, name, second);
    stored->counted.flag = store_flag(window, first.valid);
}

static Stored store_call(Window *window, const Expression *call, Column *column)
{
    Row *row = &window->lowering->row;
    Stored stored = {0};
    if (call->window == WINDOW_SHIFT || call->window == WINDOW_NTH) {
        stored.value = store_operand(window, column, lower_operand(row, call->arguments.items[0]));
        stored.counted.flag = call->ignores_nulls ? stored.value.validity : NULL;
    }
    if (call->window != WINDOW_AGGREGATE)
        return stored;
    const Expression *aggregate = call->arguments.items[0];
    if (!is_holistic(aggregate))
        stored.accumulator = accumulate(&window->reducer, aggregate, column->name,
                                        lower_aggregate_argument(row, aggregate), true);
    else if (chooses_a_row(aggregate))
        store_choice(window, aggregate, column, &stored);
    else
        store_pair(window, aggregate, column->name, &stored);
    return stored;
}

static Value *counted_before(const Window *window, const Stored *stored, Value *row)
{
    return stored->counted.flag ? flagged_before(&window->frames, &stored->counted, row) : row;
}

/* The numbers that the run's counted rows have among all that are counted. */
static Run counted_in(const Window *window, const Stored *stored, Run run)
{
    Value *begin = counted_before(window, stored, run.begin);
    return (Run){begin, counted_before(window, stored, run.end)};
}

static Value *has_rows(const Window *window, Run run)
{
    return emit_binary(window->builder, OPCODE_LESS, run.begin, run.end);
}

/* The counted row with that number, which is valid if it is one of `numbers`, and is 0 otherwise.
 */
static Operand find_counted(Window *window, Stored *stored, Operand number, Run numbers)
{
    Builder *builder = window->builder;
    Value *inside = emit_and(
        builder, emit_not(builder, emit_binary(builder, OPCODE_LESS, number.value, numbers.begin)),
        emit_binary(builder, OPCODE_LESS, number.value, numbers.end));
    Operand row = {number.value, emit_and(builder, number.valid, inside), NULL};
    if (stored->counted.flag)
        row.value = flagged_row(&window->frames, &stored->counted, value_or_zero(builder, row));
    row.value = value_or_zero(builder, row);
    return row;
}

static Operand load_stored(const Window *window, const Stored *stored, Operand row)
{
    Operand operand = load_column(window->builder, &stored->value, row.value);
    operand.valid = emit_and(window->builder, operand.valid, row.valid);
    return operand;
}

/* No partition has this many rows, and sums of such distances cannot overflow. */
static Operand lower_distance(const Window *window, const Expression *expression)
{
    Builder *builder = window->builder;
    Operand distance = lower_value(&window->lowering->row, expression);
    distance.value = emit_maximum(
        builder,
        emit_minimum(builder, distance.value, emit_number(builder, MACHINE_I64, UINT32_MAX)),
        emit_number(builder, MACHINE_I64, -(Int128)UINT32_MAX));
    return distance;
}

/* Counts forward from `ahead`, which is 1, or backward from before `behind`, which is -1. */
static Operand count_off(const Window *window, Operand distance, Value *ahead, Value *behind)
{
    Builder *builder = window->builder;
    Value *origin = emit_select(builder, is_positive(builder, distance.value),
                                emit_with_number(builder, OPCODE_SUBTRACT, ahead, 1), behind);
    return (Operand){emit_binary(builder, OPCODE_ADD, origin, distance.value), distance.valid,
                     NULL};
}

static Operand finish_shift(Window *window, const Expression *call, Stored *stored)
{
    Builder *builder = window->builder;
    Row *row = &window->lowering->row;
    Value *own = builder->pipeline->row;
    Operand distance = lower_distance(window, call->arguments.items[1]);
    Run itself =
        counted_in(window, stored, (Run){own, emit_with_number(builder, OPCODE_ADD, own, 1)});
    Operand found =
        find_counted(window, stored, count_off(window, distance, itself.end, itself.begin),
                     counted_in(window, stored, find_partition(&window->frames)));
    Value *stays = emit_and(builder, distance.valid,
                            emit_with_number(builder, OPCODE_EQUAL, distance.value, 0));
    found = (Operand){emit_select(builder, stays, own, found.value),
                      emit_or(builder, stays, found.valid), NULL};

    Operand value = load_stored(window, stored, found);
    Value *defaults = emit_and(builder, distance.valid, emit_not(builder, found.valid));
    row->reached = defaults;
    Operand fallback = lower_value(row, call->arguments.items[2]);
    row->reached = emit_true(builder);
    if (is_integer_constant(fallback.valid, 0))
        return value;
    return (Operand){emit_select(builder, defaults, fallback.value, decoded(builder, value).value),
                     emit_select(builder, defaults, fallback.valid, value.valid), NULL};
}

static Operand finish_nth(Window *window, const Expression *call, Stored *stored)
{
    Run numbers = counted_in(window, stored, window->frame);
    Operand number = count_off(window, lower_distance(window, call->arguments.items[1]),
                               numbers.begin, numbers.end);
    return load_stored(window, stored, find_counted(window, stored, number, numbers));
}

static Operand finish_choice(Window *window, const Expression *aggregate, Stored *stored)
{
    Builder *builder = window->builder;
    Run numbers = counted_in(window, stored, window->frame);
    Value *count = subtract(window, numbers.end, numbers.begin);
    Value *number = chosen_place(&window->lowering->row, aggregate, count);
    if (stored->order.count == 0) {
        Operand counted = {emit_binary(builder, OPCODE_ADD, numbers.begin, number),
                           emit_true(builder), NULL};
        return load_stored(window, stored, find_counted(window, stored, counted, numbers));
    }
    Value *row = find_nth(builder, stored->order, stored->descending, window->frame, number);
    return load_stored(window, stored, (Operand){row, has_rows(window, numbers), NULL});
}

/* Each text is stored after its separator, so the frame's first separator is skipped. */
static Operand finish_concatenation(Window *window, const Expression *aggregate, Stored *stored)
{
    Builder *builder = window->builder;
    Run numbers = counted_in(window, stored, window->frame);
    Operand first =
        find_counted(window, stored, (Operand){numbers.begin, emit_true(builder), NULL}, numbers);
    Operand separator = {emit_load(builder, stored->partner, first.value), first.valid, NULL};
    Value *length;
    Value *text = texts_of_run(builder, stored->value.value, window->frame,
                               value_or_zero(builder, separator), &length);
    fail_if(&window->lowering->row, aggregate,
            is_outside(builder, length, (Range){0, TEXT_LENGTH_LIMIT}),
            "the concatenated text would be longer than the limit of 2147483647 bytes", NULL);
    return (Operand){text, first.valid, NULL};
}

static Operand finish_over_frame(Window *window, const Expression *aggregate, Stored *stored)
{
    if (chooses_a_row(aggregate))
        return finish_choice(window, aggregate, stored);
    switch (aggregate->aggregate) {
    case AGGREGATE_CONCATENATE: return finish_concatenation(window, aggregate, stored);
    case AGGREGATE_COMOMENT:
        return (Operand){
            combine_run(window->builder, TREE_COMOMENT,
                        FIELDS(stored->value.value, stored->partner, stored->counted.flag),
                        window->frame),
            has_rows(window, counted_in(window, stored, window->frame)), NULL};
    default: return finish_aggregate(&window->reducer, &stored->accumulator, aggregate);
    }
}

static Value *finish_number(Window *window, WindowFunction function)
{
    Frames *frames = &window->frames;
    Value *own = window->builder->pipeline->row;
    Value *next = emit_with_number(window->builder, OPCODE_ADD, own, 1);
    switch (function) {
    case WINDOW_POSITION: return own;
    case WINDOW_FRAME_START: return window->frame.begin;
    case WINDOW_FRAME_END: return window->frame.end;
    case WINDOW_ROW_NUMBER: return subtract(window, next, find_partition(frames).begin);
    case WINDOW_RANK:
        next = emit_with_number(window->builder, OPCODE_ADD, find_peers(frames).begin, 1);
        return subtract(window, next, find_partition(frames).begin);
    default:
        next = flagged_before(frames, &frames->peers, next);
        return subtract(window, next,
                        flagged_before(frames, &frames->peers, find_partition(frames).begin));
    }
}

static Operand finish_call(Window *window, const Expression *call, Stored *stored)
{
    if (window_has_frame(call))
        window->frame = find_frame(&window->frames, call);
    switch (call->window) {
    case WINDOW_SHIFT: return finish_shift(window, call, stored);
    case WINDOW_NTH: return finish_nth(window, call, stored);
    case WINDOW_AGGREGATE: return finish_over_frame(window, call->arguments.items[0], stored);
    default:
        return (Operand){finish_number(window, call->window), emit_true(window->builder), NULL};
    }
}

Relation lower_window(Lowering *lowering, Plan *plan)
{
    Window window = {{&lowering->row, reduce_in_frames, read_from_frame},
                     begin_frames(lowering, plan),
                     lowering,
                     .builder = lowering->builder};
    Stored *stored = NEW_ARRAY(lowering->arena, Stored, plan->columns.count);
    FOR_EACH (column, plan->columns)
        stored[column_index] = store_call(&window, plan->expressions.items[column_index], column);
    Relation sorted = end_buffer(lowering, window.frames.sorted);

    begin_scan(lowering, &sorted);
    FOR_EACH (column, plan->columns)
        bind_column(
            lowering, column,
            finish_call(&window, plan->expressions.items[column_index], &stored[column_index]));
    return end_in_buffer(lowering, "windowed", plan);
}
