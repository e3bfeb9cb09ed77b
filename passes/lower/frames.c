/* A row starts a partition, or a group of peers, if its keys differ from those of the row
 * before. Running totals of those flags give each row the number of its own, and a list
 * of the flagged rows says where that begins and ends. So every row finds its frame by
 * itself, and one huge partition is as parallel as many small ones. */

#include "passes/lower/frames.h"

static Value *scanned_row(const Frames *frames)
{
    return frames->builder->pipeline->row;
}

static Value *next_row(const Frames *frames, Value *row)
{
    return emit_with_number(frames->builder, OPCODE_ADD, row, 1);
}

static Value *differs(Builder *builder, Field *key, Value *position, Value *previous)
{
    Value *own = emit_load(builder, key, position), *other = emit_load(builder, key, previous);
    return emit_not(builder, key->type == MACHINE_TEXT
                                 ? emit_call(builder, CALL_text_equal, VALUES(own, other))
                                 : emit_binary(builder, OPCODE_EQUAL, own, other));
}

static bool has_range_offset(const Plan *window)
{
    for (size_t index = 0; index < window->columns.count; index++) {
        Frame frame = window->expressions.items[index]->frame;
        if (frame.unit == FRAME_RANGE && (frame.start == EDGE_OFFSET || frame.end == EDGE_OFFSET))
            return true;
    }
    return false;
}

static Value *ascending(Builder *builder, Value *value, bool descending)
{
    return descending ? emit_reversed(builder, value) : value;
}

static void store_range_key(Frames *frames, const Plan *window)
{
    Builder *builder = frames->builder;
    Lowering *lowering = frames->lowering;
    const Expression *expression = LAST(window->expressions);
    Operand key = lower_value(&lowering->row, expression);
    frames->direction = LAST(window->directions);
    if (!is_constant(key.valid))
        frames->key_side =
            buffer_value(lowering, &frames->sorted, "side",
                         frames->direction.nulls_first ? key.valid : emit_not(builder, key.valid));
    frames->key =
        buffer_value(lowering, &frames->sorted, "key",
                     ascending(builder, to_comparable(builder, expression->type, key.value),
                               frames->direction.descending));
}

static Field *count_rows(Lowering *lowering)
{
    Builder *builder = lowering->builder;
    State *map = module_add_state(lowering->module, STATE_MAP, "size");
    map->strategy = MAP_DIRECT;
    map->rows = 1;
    Field *count = state_add_field(lowering->module, map, "rows", MACHINE_I64);
    count->reduction = REDUCE_ADD;
    emit_reduce(builder, count, emit_zero(builder, MACHINE_I32),
                emit_number(builder, MACHINE_I64, 1), emit_true(builder));
    return count;
}

/* Partitions may come in any order, so a dictionary's codes will do for theirs. */
static SortKeys lower_window_keys(Lowering *lowering, const Plan *window, size_t *partition_keys)
{
    SortKeys keys = {0};
    ExpressionList partition = window_partition(window), order = window_order(window);
    FOR_EACH (key, partition)
        add_sort_keys(lowering, &keys, key->type, lower_operand(&lowering->row, key),
                      (Direction){0});
    *partition_keys = keys.values.count;
    FOR_EACH (key, order)
        add_sort_keys(lowering, &keys, key->type, lower_value(&lowering->row, key),
                      window->directions.items[key_index]);
    return keys;
}

Frames begin_frames(Lowering *lowering, Plan *window)
{
    Builder *builder = lowering->builder;
    size_t partition_keys;
    SortKeys keys = lower_window_keys(lowering, window, &partition_keys);
    Value *position =
        keys.values.count == 0
            ? NULL
            : begin_sorted_scan(lowering, begin_buffer(lowering, "unsorted", window), keys, -1);

    NewBuffer sorted = begin_buffer(lowering, "sorted", window);
    Frames frames = {lowering, builder, sorted, count_rows(lowering),
                     .has_partitions = partition_keys > 0};
    Value *row = scanned_row(&frames);
    Value *starts_peers = emit_with_number(builder, OPCODE_EQUAL, row, 0),
          *starts_partition = starts_peers;
    const State *order = builder->pipeline->source;
    for (size_t key = 0; key < keys.values.count; key++) {
        Value *before = emit_select(builder, emit_with_number(builder, OPCODE_EQUAL, row, 0), row,
                                    emit_with_number(builder, OPCODE_SUBTRACT, row, 1));
        starts_peers = emit_or(builder, starts_peers,
                               differs(builder, order->keys.items[key].field, position,
                                       emit_load(builder, order->fields.items[0], before)));
        starts_partition = key < partition_keys ? starts_peers : starts_partition;
    }
    frames.partitions.flag =
        buffer_value(lowering, &frames.sorted, "starts_partition", starts_partition);
    frames.peers.flag = buffer_value(lowering, &frames.sorted, "starts_peers", starts_peers);
    if (has_range_offset(window))
        store_range_key(&frames, window);
    return frames;
}

Value *flagged_before(const Frames *frames, const Flagged *flagged, Value *row)
{
    return total_before(frames->builder, flagged->flag, row);
}

/* Its pipelines come ahead of the one at hand, which is not in the module yet. */
static Field *list_flagged_rows(const Frames *frames, Field *flag)
{
    Module *module = frames->lowering->module;
    State *list =
        module_add_state(module, STATE_BUFFER, arena_format(module->arena, "%s_rows", flag->name));
    list->estimate = flag->state->estimate;
    Builder rows = builder_start(module, flag->state),
            end = builder_start(module, frames->count->state);
    Field *field = state_add_field(module, list, "row", MACHINE_I64);
    emit_filter(&rows, emit_load(&rows, flag, rows.pipeline->row));
    emit_append(&rows, list, VALUES(rows.pipeline->row));
    emit_append(&end, list, VALUES(emit_load(&end, frames->count, end.pipeline->row)));
    PUSH(module->arena, module->pipelines, rows.pipeline);
    PUSH(module->arena, module->pipelines, end.pipeline);
    return field;
}

Value *flagged_row(const Frames *frames, Flagged *flagged, Value *number)
{
    if (!flagged->rows)
        flagged->rows = list_flagged_rows(frames, flagged->flag);
    return emit_load(frames->builder, flagged->rows, number);
}

static Run find_own(const Frames *frames, Flagged *starts)
{
    Value *next = flagged_before(frames, starts, next_row(frames, scanned_row(frames)));
    Value *begin =
        flagged_row(frames, starts, emit_with_number(frames->builder, OPCODE_SUBTRACT, next, 1));
    return (Run){begin, flagged_row(frames, starts, next)};
}

Run find_partition(Frames *frames)
{
    Builder *builder = frames->builder;
    if (frames->has_partitions)
        return find_own(frames, &frames->partitions);
    return (Run){emit_zero(builder, MACHINE_I64),
                 emit_load(builder, frames->count, emit_zero(builder, MACHINE_I32))};
}

Run find_peers(Frames *frames)
{
    return find_own(frames, &frames->peers);
}

static Value *clamp(Builder *builder, Value *value, Run run)
{
    return emit_minimum(builder, emit_maximum(builder, value, run.begin), run.end);
}

static Value *edge_by_value(Frames *frames, const Expression *offset, bool is_end)
{
    Builder *builder = frames->builder;
    Operand bound = lower_value(&frames->lowering->row, offset);
    Run run = find_partition(frames);
    if (frames->key_side)
        run = find_equal(builder, frames->key_side, run,
                         emit_number(builder, MACHINE_I1, frames->direction.nulls_first));
    Value *key = ascending(builder, to_comparable(builder, offset->type, bound.value),
                           frames->direction.descending);
    Value *edge = find_sorted(builder, frames->key, run, key, is_end);
    if (is_integer_constant(bound.valid, 1))
        return edge;
    Run peers = find_peers(frames);
    return emit_select(builder, bound.valid, edge, is_end ? peers.end : peers.begin);
}

/* The first row of the frame or, for its end, the first after it. */
static Value *find_edge(Frames *frames, const Expression *call, bool is_end)
{
    Builder *builder = frames->builder;
    Frame frame = call->frame;
    FrameEdge edge = is_end ? frame.end : frame.start;
    const Expression *offset = window_offset(call, is_end);
    Run partition = find_partition(frames);
    if (edge == EDGE_UNBOUNDED)
        return is_end ? partition.end : partition.begin;
    if (edge == EDGE_CURRENT && frame.unit == FRAME_ROWS)
        return emit_with_number(builder, OPCODE_ADD, scanned_row(frames), is_end);
    if (edge == EDGE_CURRENT)
        return is_end ? find_peers(frames).end : find_peers(frames).begin;
    if (frame.unit == FRAME_RANGE)
        return edge_by_value(frames, offset, is_end);

    Value *distance = emit_with_number(builder, OPCODE_ADD,
                                       lower_value(&frames->lowering->row, offset).value, is_end);
    if (frame.unit == FRAME_ROWS)
        return clamp(builder, emit_binary(builder, OPCODE_ADD, scanned_row(frames), distance),
                     partition);
    Flagged *peers = &frames->peers;
    Value *own =
        emit_with_number(builder, OPCODE_SUBTRACT,
                         flagged_before(frames, peers, next_row(frames, scanned_row(frames))), 1);
    Run groups = {flagged_before(frames, peers, partition.begin),
                  flagged_before(frames, peers, partition.end)};
    return flagged_row(frames, peers,
                       clamp(builder, emit_binary(builder, OPCODE_ADD, own, distance), groups));
}

Run find_frame(Frames *frames, const Expression *call)
{
    Value *begin = find_edge(frames, call, false);
    Run run = {begin, find_edge(frames, call, true)};
    if (call->frame.start == EDGE_OFFSET || call->frame.end == EDGE_OFFSET)
        run.end = emit_maximum(frames->builder, run.begin, run.end);
    return run;
}
