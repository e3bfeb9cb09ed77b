/* The rows are sorted by the equal keys and then by the value that the bounds are on, so
 * binary searches narrow them to one run.
 *
 * A bound on a second value, as in the overlap of two intervals, may pass any rows of
 * that run. A tree has the greatest of those values for each block of rows, and the row
 * is sent on with each block that passes, then with each smaller block in that, and so
 * on. The work then follows the matches, however long some intervals are. */

#include "passes/lower/search.h"

#include "passes/lower/runs.h"
#include "templates/tree.h"

enum { FEWEST_BLOCK_LEVELS = 2, MOST_BLOCK_LEVELS = 6 };

/* A second bound is turned so that the built value must be the greater. */
static Value *turned(Builder *builder, JoinBound bound, Value *value)
{
    return bound.built_is_greater ? value : emit_reversed(builder, value);
}

FieldList sort_for_search(Lowering *lowering, Search *search, Plan *side, NewBuffer *buffer,
                          ValueList keys)
{
    Builder *builder = lowering->builder;
    Band band = search->band;
    SortKeys order = {0};
    for (size_t key = 0; key <= keys.count - band.bounds.count; key++) {
        PUSH(lowering->arena, order.values, keys.items[key]);
        PUSH(lowering->arena, order.descending, false);
    }
    search->built_keys = keys;
    const char *name = buffer->relation.state->name;
    buffer->relation.state->name = "unsorted";
    FieldList unsorted = buffer_keys(lowering, buffer, keys);
    Value *position = begin_sorted_scan(lowering, *buffer, order, -1);

    *buffer = begin_buffer(lowering, name, side);
    FOR_EACH (field, unsorted) {
        Value *key = emit_load(builder, field, position);
        if (band.has_second && field_index + 1 == unsorted.count)
            key = turned(builder, LAST(band.bounds), key);
        PUSH(lowering->arena, search->fields, buffer_value(lowering, buffer, "key", key));
    }
    return search->fields;
}

static Value *is_before(Builder *builder, Value *left, Value *right)
{
    return emit_binary(builder, OPCODE_LESS, left, right);
}

static Value *each_of(Builder *builder, State *index, Run run)
{
    return emit_probe(builder, index, PROBE_RUN, VALUES(run.begin, run.end));
}

/* Sends the row on with each part of the run that lies in one block of 2^shift rows. */
static Run each_block(Builder *builder, State *index, Run run, int shift)
{
    Int128 size = (Int128)1 << shift;
    Run blocks = {emit_with_number(builder, OPCODE_SHIFT_RIGHT, run.begin, shift),
                  emit_with_number(builder, OPCODE_SHIFT_RIGHT,
                                   emit_with_number(builder, OPCODE_ADD, run.end, size - 1),
                                   shift)};
    Value *first =
        emit_with_number(builder, OPCODE_MULTIPLY,
                         emit_convert(builder, MACHINE_I64, each_of(builder, index, blocks)), size);
    return (Run){
        emit_maximum(builder, run.begin, first),
        emit_minimum(builder, run.end, emit_with_number(builder, OPCODE_ADD, first, size))};
}

/* Any number of levels is right. Enough leave at most TREE_FAN_OUT blocks at the top. */
static int block_levels(const State *index)
{
    int levels = FEWEST_BLOCK_LEVELS;
    while (levels < MOST_BLOCK_LEVELS &&
           (double)(TREE_FAN_OUT << levels * TREE_SHIFT) < index->estimate)
        levels++;
    return levels;
}

static Run apply_second_bound(Builder *builder, const Search *search, State *index, Run run,
                              Value *value)
{
    Field *field = LAST(search->fields);
    JoinBound bound = LAST(search->band.bounds);
    Value *least = emit_with_number(
        builder, OPCODE_ADD, turned(builder, bound, emit_convert(builder, MACHINE_I128, value)),
        bound.strict);
    run.begin = find_reaching(builder, field, run, least);
    if (search->band.one_match_decides)
        return run;
    emit_filter(builder, is_before(builder, run.begin, run.end));
    for (int level = block_levels(index); level > 0; level--) {
        run = each_block(builder, index, run, level * TREE_SHIFT);
        Value *greatest = combine_run(builder, tree_of_maxima(field), FIELDS(field), run);
        emit_filter(
            builder,
            emit_not(builder,
                     is_before(builder, emit_convert(builder, MACHINE_I128, greatest), least)));
    }
    return run;
}

Value *emit_search(Builder *builder, const Search *search, State *index, ValueList keys)
{
    Band band = search->band;
    size_t equal_keys = keys.count - band.bounds.count;
    /* Searches ignore rows that are not there, but blocks must be counted. */
    Run run = band.has_second ? whole_run(builder, LAST(search->fields))
                              : (Run){emit_zero(builder, MACHINE_I64),
                                      emit_number(builder, MACHINE_I64, INT32_MAX)};
    FOR_EACH (key, keys) {
        Field *field = AT(search->fields, key_index);
        const Value *built = AT(search->built_keys, key_index);
        if (key_index < equal_keys) {
            bool always_equal = is_constant(key) && is_constant(built) &&
                                scalar_identical(key->type, key->constant, built->constant);
            run = always_equal ? run : find_equal(builder, field, run, key);
            continue;
        }
        JoinBound bound = AT(band.bounds, key_index - equal_keys);
        if (band.has_second && key_index + 1 == keys.count)
            run = apply_second_bound(builder, search, index, run, key);
        else if (bound.built_is_greater)
            run.begin = find_sorted(builder, field, run, key, bound.strict);
        else
            run.end = find_sorted(builder, field, run, key, !bound.strict);
    }
    if (band.one_match_decides)
        run.end =
            emit_minimum(builder, run.end, emit_with_number(builder, OPCODE_ADD, run.begin, 1));
    return each_of(builder, index, run);
}
