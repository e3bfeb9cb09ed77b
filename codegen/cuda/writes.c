/* Upserts, reductions and appends. */

#include "codegen/cuda/generator.h"

/* With a kernel's queue of rows and its outbox, this stays within 48 KB. */
enum { SHARED_TOTALS_BYTES = 20 * 1024, LOCKS_AND_PADDING_BYTES = 80 };
enum { REGISTER_ENTRY_LIMIT = 8, REGISTER_TOTALS_BYTES = 64 * 4, OUTBOX_ROW_BYTES = 32 };
enum { ENTRY, VALUE, CONDITION };

static const char *reduction_name(const Field *field)
{
    static const char *const names[] = {[REDUCE_ADD] = "REDUCE_ADD",
                                        [REDUCE_MIN] = "REDUCE_MIN",
                                        [REDUCE_MAX] = "REDUCE_MAX",
                                        [REDUCE_ANY] = "REDUCE_ANY"};
    return names[field->reduction];
}

/* The address of the field in a map's first entry. */
static const char *first_accumulator(const Generator *generator, const Value *reduce)
{
    const ProgramState *map = kernel_state(generator->kernel, reduce);
    return text(generator, "%s%s + %d", binding(generator, reduce),
                map->strategy == MAP_DIRECT ? "" : ".entries",
                map->fields[field_position(reduce->field)].offset);
}

/* One accumulator may as well be wide, and is then never flushed on the way. */
static MachineType partial_type(const Value *reduce)
{
    return reduce->field->state->rows == 1 || reduce->field->reduction != REDUCE_ADD
               ? reduce->field->type
               : reduce->operands.items[VALUE]->type;
}

static void declare_totals(Generator *generator, const Value *reduce, Writer *publishing)
{
    const Field *field = reduce->field;
    int entries = (int)field->state->rows;
    const char *shared = new_name(generator, text(generator, "block_%s", field->name));
    write_format(&generator->prologue,
                 "    __shared__ BlockTotals<%s, %s, %d> %s;\n    %s.clear();\n",
                 reduction_name(field), value_type(field->type), entries, shared, shared);
    write_format(publishing, "    %s.publish(%s, %d, in.launch.locks);\n", shared,
                 first_accumulator(generator, reduce),
                 kernel_state(generator->kernel, reduce)->entry_bytes);
    generator->totals[reduce->id] = shared;
    if (generator->residences[reduce->id] != IN_REGISTERS)
        return;

    const char *own = generator->totals[reduce->id] =
        new_name(generator, text(generator, "thread_%s", field->name));
    write_format(&generator->prologue, "    ThreadTotals<%s, %s, %d> %s;\n", reduction_name(field),
                 value_type(partial_type(reduce)), entries, own);
    write_format(&generator->flushes, "        %s.flush(%s);\n", own, shared);
    generator->must_flush |= partial_type(reduce) != field->type;
}

void plan_reductions(Generator *generator)
{
    int64_t shared_bytes = SHARED_TOTALS_BYTES, register_bytes = REGISTER_TOTALS_BYTES;
    Writer publishing = {.arena = generator->arena};
    FOR_EACH (value, generator->body) {
        if (value->opcode != OPCODE_REDUCE)
            continue;
        const State *map = value->field->state;
        int64_t bytes =
            map->rows * (int64_t)machine_size(value->field->type) + LOCKS_AND_PADDING_BYTES;
        int64_t own_bytes = map->rows * (int64_t)MAX(machine_size(partial_type(value)), 4);
        generator->residences[value->id] = IN_MAP;
        if (map->strategy != MAP_DIRECT || bytes > shared_bytes)
            continue;
        shared_bytes -= bytes;
        bool in_registers = map->rows <= REGISTER_ENTRY_LIMIT && own_bytes <= register_bytes;
        register_bytes -= in_registers ? own_bytes : 0;
        generator->residences[value->id] = in_registers ? IN_REGISTERS : IN_SHARED_MEMORY;
        declare_totals(generator, value, &publishing);
    }
    if (publishing.length == 0)
        return;
    write_string(&generator->prologue, "    __syncthreads();\n");
    if (generator->flushes.length > 0) {
        write_format(&generator->prologue, "    auto flush_threads = [&] {\n%s    };\n",
                     writer_string(&generator->flushes));
        write_string(&generator->epilogue, "    flush_threads();\n");
    }
    write_string(&generator->prologue,
                 generator->must_flush ? "    int unflushed_rows = 0;\n" : "");
    write_format(&generator->epilogue, "    __syncthreads();\n%s", writer_string(&publishing));
}

void write_periodic_flush(Generator *generator, const char *rows)
{
    if (!generator->must_flush)
        return;
    open_block(generator, "if ((unflushed_rows += %s) == %d)", rows, PARTIAL_SUM_ROWS);
    line(generator, "flush_threads();");
    line(generator, "unflushed_rows = 0;");
    close_block(generator);
}

static void write_reduce(Generator *generator, const Value *reduce)
{
    Value *const *operands = reduce->operands.items;
    const char *entry = operand(generator, operands[ENTRY]),
               *value = operand(generator, operands[VALUE]);
    const char *condition = operand(generator, operands[CONDITION]),
               *totals = generator->totals[reduce->id];
    if (generator->residences[reduce->id] == IN_REGISTERS) {
        line(generator, "%s.add(%s, %s, live%s);", totals, entry, value,
             is_integer_constant(operands[CONDITION], 1) ? ""
                                                         : text(generator, " && %s", condition));
        return;
    }
    if (generator->peers_of != operands[ENTRY]) {
        generator->peers_of = operands[ENTRY];
        generator->peers = new_name(generator, "peers");
        line(generator, "const unsigned %s = find_peers(live, %s);", generator->peers, entry);
    }
    const char *total = new_name(generator, NULL), *type = value_type(reduce->field->type);
    line(generator, "const %s %s = total_of_peers<%s>(%s, %s, %s, %s);", type, total, type,
         reduction_name(reduce->field), generator->peers, value, condition);
    if (totals)
        line(generator, "%s.add(%s, %s);", totals, entry, total);
    else
        line(generator, "add_to_map(%s, %s + %s * %dL, %s, in.launch.locks);",
             reduction_name(reduce->field), first_accumulator(generator, reduce), entry,
             kernel_state(generator->kernel, reduce)->entry_bytes, total);
}

static void write_through_outbox(Generator *generator, const Value *append, bool ordered)
{
    Writer types = {.arena = generator->arena}, fields = {.arena = generator->arena};
    FOR_EACH (field, append->state->fields) {
        write_format(&types, ", %s", stored_type(field->type));
        write_format(&fields, "%s%s", field_index > 0 ? ", " : "",
                     generator->appended[field_index]);
    }
    write_format(&generator->prologue, "    Outbox<%s%s> outbox(%s);\n", ordered ? "true" : "false",
                 writer_string(&types), binding(generator, append));
    line(generator, "if (outbox.push(live, %s%s))", generator->row,
         operands_from(generator, append, 0));
    line(generator, "    outbox.flush(%s);", writer_string(&fields));
    write_format(&generator->epilogue, "    outbox.flush(%s);\n", writer_string(&fields));
}

static void write_append(Generator *generator, const Value *append)
{
    const ProgramKernel *entry = generator->kernel->entry;
    bool ordered = kernel_state(generator->kernel, append)->ordered;
    size_t row_bytes = ordered ? sizeof(int64_t) : 0;
    FOR_EACH (field, append->state->fields)
        row_bytes += machine_size(field->type);

    if (!entry->drops_rows && !entry->multiplies_rows) {
        open_block(generator, "if (const int64_t place = %s - in.launch.begin; live)",
                   generator->row);
    } else {
        include(generator, "templates/cuda/output.cuh");
        if (row_bytes <= OUTBOX_ROW_BYTES) {
            write_through_outbox(generator, append, ordered);
            return;
        }
        open_block(generator, "if (const int64_t place = take_place(%s, live, %s); place >= 0)",
                   binding(generator, append), generator->row);
    }
    FOR_EACH (value, append->operands)
        line(generator, "%s[place] = %s;", generator->appended[value_index],
             operand(generator, value));
    close_block(generator);
}

void write_effect(Generator *generator, const Value *effect)
{
    if (effect->opcode == OPCODE_APPEND) {
        write_append(generator, effect);
        return;
    }
    include(generator, "templates/cuda/totals.cuh");
    if (effect->opcode == OPCODE_REDUCE) {
        write_reduce(generator, effect);
        return;
    }
    const char *keys = operands_from(generator, effect, 0);
    generator->names[effect->id] = new_name(generator, effect->name);
    generator->peers_of = effect;
    generator->peers = new_name(generator, "peers");
    line(generator,
         "[[maybe_unused]] const auto [%s, %s] = find_group(rows, in.launch, live, %s, %d%s);",
         generator->names[effect->id], generator->peers, binding(generator, effect),
         kernel_state(generator->kernel, effect)->entry_bytes, keys);
}
