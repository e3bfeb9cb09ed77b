#include "codegen/describe.h"

#include "codegen/row_order.h"
#include "codegen/schedule.h"
#include "ir/formula.h"
#include "ir/names.h"

typedef struct {
    Arena *arena;
    const Module *module;
    Description description;
    ProgramState *states;
    int *numbers; /* by state id */
} Describer;

static int table_number(Describer *describer, TableSource *table)
{
    FOR_EACH (known, describer->description.tables)
        if (known == table)
            return (int)known_index;
    PUSH(describer->arena, describer->description.tables, table);
    return (int)describer->description.tables.count - 1;
}

/* The plan's passes may have relied on any fact about a column that is read. */
static void describe_table_field(const Field *field, ProgramField *described)
{
    const SourceColumn *column = &field->state->table->columns[field->column];
    described->column = column->storage_column;

    described->range = field->facts.range;
    described->sorted = field->facts.sorted;
    described->no_nulls = !column->facts.has_nulls;
    described->unique = column->facts.unique;
}

/* Keys first, then the widest accumulators, so that all are aligned without padding. */
static int32_t lay_out_entry(const State *map, ProgramField *fields)
{
    size_t bytes = 0, alignment = 1, key_count = map_key_count(map);
    for (size_t key = 0; key < key_count; key++) {
        fields[key].offset = (int32_t)bytes;
        bytes += machine_size(fields[key].type);
        alignment = sizeof(int64_t);
    }
    for (size_t size = sizeof(Int128); size > 0; size /= 2) {
        for (size_t index = key_count; index < map->fields.count; index++) {
            if (machine_size(fields[index].type) != size)
                continue;
            fields[index].offset = (int32_t)bytes;
            bytes += size;
            alignment = MAX(alignment, MIN(size, sizeof(int64_t)));
        }
    }
    return (int32_t)((MAX(bytes, 1) + alignment - 1) / alignment * alignment);
}

static ProgramState describe_state(Describer *describer, const State *state)
{
    ProgramField *fields = NEW_ARRAY(describer->arena, ProgramField, state->fields.count);
    FOR_EACH (field, state->fields) {
        fields[field_index] = (ProgramField){.type = field->type,
                                             .part = field->part,
                                             .values = field->values,
                                             .parameter = field->parameter,
                                             .reduction = field->reduction};
        if (state->table)
            describe_table_field(field, &fields[field_index]);
    }
    ProgramKey *keys = NEW_ARRAY(describer->arena, ProgramKey, state->keys.count);
    FOR_EACH (key, state->keys)
        keys[key_index] = (ProgramKey){(int)field_position(key.field), key.descending};

    bool is_map = state->kind == STATE_MAP;
    return (ProgramState){.kind = state->kind,
                          .name = state->name,
                          .fields = fields,
                          .field_count = (int)state->fields.count,
                          .table = state->table ? table_number(describer, state->table) : -1,
                          .column = state->table && state->kind == STATE_DICTIONARY
                                        ? state->table->columns[state->column].storage_column
                                        : -1,
                          .rows = state->rows,
                          .row_bound = state->row_bound,
                          .estimate = is_map ? state->groups : state->estimate,
                          .source = state->source ? describer->numbers[state->source->id] : -1,
                          .keys = keys,
                          .key_count = (int)(is_map ? map_key_count(state) : state->keys.count),
                          .existence_only = state->kind == STATE_INDEX,
                          .probed_in_order = state->kind == STATE_INDEX,
                          .cumulative = state->cumulative,
                          .transposes = state->transposes,
                          .focus = state->focus,
                          .tree = state->tree,
                          .strategy = state->strategy,
                          .descent = state->descent,
                          .entry_bytes = is_map ? lay_out_entry(state, fields) : 0};
}

static bool follows_a_write(const Pipeline *pipeline, const Value *value)
{
    for (int id = 0; id < value->id; id++)
        if (opcode_info[pipeline->body.items[id]->opcode].effect == EFFECT_WRITES)
            return true;
    return false;
}

static Binding binding_of(const Describer *describer, const Pipeline *pipeline, const Value *value)
{
    const State *state = value_state(value);
    Binding binding = {.kind = BINDING_ARRAY, .state = describer->numbers[state->id]};
    switch (value->opcode) {
    case OPCODE_APPEND: binding.kind = BINDING_APPENDER; break;
    case OPCODE_UPSERT:
    case OPCODE_REDUCE:
        binding.kind = state->strategy == MAP_DIRECT ? BINDING_ENTRIES : BINDING_UPSERTER;
        break;
    case OPCODE_PROBE:
        binding.kind = BINDING_PROBER;
        binding.mode = value->mode;
        binding.guards_writes = needs_match(value->mode) && !follows_a_write(pipeline, value);
        break;
    case OPCODE_MARK: break;
    default:
        binding.field = (int)field_position(value->field);
        binding.sequential = state == pipeline->source && value->opcode == OPCODE_LOAD &&
                             value->operands.items[0] == pipeline->row;
        break;
    }
    return binding;
}

typedef LIST(Binding) BindingList;

/* A prober has a cursor, and so serves one instruction. */
static int find_binding(Arena *arena, BindingList *bindings, Binding wanted)
{
    arena_poll(arena);
    FOR_EACH (binding, *bindings) {
        if (binding.kind == wanted.kind && binding.state == wanted.state &&
            binding.field == wanted.field && binding.kind != BINDING_PROBER) {
            bindings->items[binding_index].sequential &= wanted.sequential;
            return (int)binding_index;
        }
    }
    PUSH(arena, *bindings, wanted);
    return (int)bindings->count - 1;
}

bool uses_heap(const Value *value)
{
    return value->opcode == OPCODE_CALL && call_info[value->call].uses_heap;
}

bool sums_arrays(const Value *value)
{
    return value->opcode == OPCODE_REDUCE && value->field->reduction == REDUCE_ARRAYS;
}

/* A text may lie in the heap if it is made there, or is derived from one that may. */
bool keeps_made_text(Arena *arena, const Pipeline *pipeline)
{
    bool *in_heap = NEW_ARRAY(arena, bool, pipeline->body.count);
    FOR_EACH (value, pipeline->body) {
        bool reads_heap = false;
        FOR_EACH (operand, value->operands)
            reads_heap |= !is_leaf(operand) && in_heap[operand->id];
        if (reads_heap && opcode_info[value->opcode].effect == EFFECT_WRITES && !sums_arrays(value))
            return true;
        in_heap[value->id] = value->type == MACHINE_TEXT && (reads_heap || uses_heap(value));
    }
    return false;
}

static void note_probe(ProgramState *index, const Value *probe)
{
    index->existence_only &= !probe_finds_rows(probe->mode);
    index->probed_in_order &= probe->operands.count == 1 && probe->operands.items[0]->facts.sorted;
}

static void describe_ranking(const Describer *describer, const Pipeline *pipeline,
                             ProgramKernel *entry)
{
    const State *cutoff = pipeline_cutoff(pipeline);
    if (!cutoff)
        return;
    entry->cutoff = 1 + describer->numbers[cutoff->id];
    entry->formula = derive_formula(describer->module, pipeline, NULL).formula;
    Term *terms = (Term *)entry->formula.terms;
    for (int term = 0; term < entry->formula.term_count; term++)
        if (term_names_a_field(terms[term].kind))
            terms[term].operands[0] = describer->numbers[terms[term].operands[0]];
}

static Kernel describe_kernel(Describer *describer, const Pipeline *pipeline, ProgramKernel *entry)
{
    Arena *arena = describer->arena;
    int *slots = NEW_ARRAY(arena, int, pipeline->body.count);
    BindingList bindings = {0};
    LIST(ProgramCheck) checks = {0};
    FOR_EACH (value, pipeline->body) {
        if (value->opcode == OPCODE_FAIL_IF) {
            slots[value->id] = (int)checks.count;
            PUSH(arena, checks, (ProgramCheck){value->message, value->span});
        } else if (value_state(value)) {
            slots[value->id] =
                find_binding(arena, &bindings, binding_of(describer, pipeline, value));
        }
        if (value->opcode == OPCODE_PROBE)
            note_probe(&describer->states[describer->numbers[value->state->id]], value);
    }
    ScanBound *bounds = NEW_ARRAY(arena, ScanBound, pipeline->bounds.count);
    FOR_EACH (bound, pipeline->bounds)
        bounds[bound_index] =
            (ScanBound){pipeline->source->table->columns[bound.field->column].storage_column,
                        bound.index ? 1 + describer->numbers[bound.index->id] : 0, bound.range};

    *entry = (ProgramKernel){.name = pipeline_summary(arena, pipeline),
                             .source = describer->numbers[pipeline->source->id],
                             .bindings = bindings.items,
                             .binding_count = (int)bindings.count,
                             .bounds = bounds,
                             .bound_count = (int)pipeline->bounds.count,
                             .checks = checks.items,
                             .check_count = (int)checks.count};
    bool has_sums = false;
    FOR_EACH (value, pipeline->body) {
        entry->drops_rows |= may_drop_rows(value);
        entry->multiplies_rows |= may_multiply_rows(value);
        entry->has_loops |= value->opcode == OPCODE_LOOP;
        has_sums |= sums_arrays(value);
        entry->makes_text |= has_sums || uses_heap(value);
        entry->makes_arrays |= has_sums || (uses_heap(value) && call_takes_blocks(value->call));
    }
    const State *model = pipeline_model(pipeline);
    entry->model = model ? 1 + describer->numbers[model->id] : 0;
    entry->drops_text =
        entry->makes_text && (model || !(has_sums || keeps_made_text(arena, pipeline)));
    describe_ranking(describer, pipeline, entry);
    return (Kernel){pipeline, describer->description.program, entry, slots};
}

Description describe_module(const Module *module, TableList tables)
{
    Arena *arena = module->arena;
    size_t ids = (size_t)module->states_created;
    Describer describer = {
        .arena = arena,
        .module = module,
        .description = {.tables = tables,
                        .program = NEW(arena, Program),
                        .kernels = NEW_ARRAY(arena, Kernel, module->pipelines.count)},
        .states = NEW_ARRAY(arena, ProgramState, module->states.count),
        .numbers = NEW_ARRAY(arena, int, ids)};
    const bool *ordered = find_ordered_buffers(module);
    FOR_EACH (state, module->states) {
        describer.numbers[state->id] = (int)state_index;
        describer.states[state_index] = describe_state(&describer, state);
        describer.states[state_index].ordered = ordered[state->id];
    }
    ProgramKernel *kernels = NEW_ARRAY(arena, ProgramKernel, module->pipelines.count);
    FOR_EACH (pipeline, module->pipelines)
        describer.description.kernels[pipeline_index] =
            describe_kernel(&describer, pipeline, &kernels[pipeline_index]);
    StepList steps = schedule_steps(module, describer.numbers);

    ProgramOutput *outputs = NEW_ARRAY(arena, ProgramOutput, module->outputs.count);
    FOR_EACH (output, module->outputs)
        outputs[output_index] =
            (ProgramOutput){output.name, output.type, (int)field_position(output.value),
                            output.validity ? (int)field_position(output.validity) : -1};
    *describer.description.program = (Program){.states = describer.states,
                                               .state_count = (int)module->states.count,
                                               .kernels = kernels,
                                               .kernel_count = (int)module->pipelines.count,
                                               .steps = steps.items,
                                               .step_count = (int)steps.count,
                                               .result = describer.numbers[module->result->id],
                                               .outputs = outputs,
                                               .output_count = (int)module->outputs.count};
    return describer.description;
}

const ProgramState *kernel_state(const Kernel *kernel, const Value *value)
{
    return &kernel->program->states[kernel->entry->bindings[kernel->slots[value->id]].state];
}

const char *kernel_name(Arena *arena, const Kernel *kernel)
{
    return scope_claim(&(NameScope){.arena = arena},
                       arena_format(arena, "kernel %s", kernel->entry->name));
}
