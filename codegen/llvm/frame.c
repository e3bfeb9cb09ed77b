#include "codegen/llvm/frame.h"

enum { CACHE_LINE_BYTES = 64 };

static size_t add_array(size_t *frame_bytes, MachineType type)
{
    size_t offset = *frame_bytes;
    size_t bytes = (BLOCK_ROWS + BLOCK_SLACK_ROWS) * machine_size(type);
    *frame_bytes += (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    return offset;
}

/* Returns the number of levels. */
static int assign_levels(CpuKernel *prepared)
{
    const Pipeline *pipeline = prepared->kernel.pipeline;
    int level = 0;
    FOR_EACH (stage, pipeline->stages) {
        StagePlan *plan = &prepared->stages[stage_index];
        plan->level = level;
        for (size_t id = stage.first; id < stage.end; id++) {
            Opcode opcode = pipeline->body.items[id]->opcode;
            plan->compacts |= opcode == OPCODE_FILTER && stage_index + 1 < pipeline->stages.count;
            level += opcode == OPCODE_PROBE;
            prepared->homes[id] = (Home){stage_index, level, NO_ARRAY, NULL};
        }
        level += plan->compacts;
    }
    return level + 1;
}

CpuKernel *cpu_kernel_prepare(Arena *arena, const Kernel *kernel)
{
    const Pipeline *pipeline = kernel->pipeline;
    CpuKernel *prepared = NEW(arena, CpuKernel);
    *prepared = (CpuKernel){
        .kernel = *kernel,
        .homes = NEW_ARRAY(arena, Home, pipeline->body.count),
        .stages = NEW_ARRAY(arena, StagePlan, pipeline->stages.count),
        .scratch = NEW_ARRAY(arena, void *, SCRATCH_PER_VALUE *(pipeline->body.count + 1))};
    int levels = assign_levels(prepared);
    int *needed_until = NEW_ARRAY(arena, int, (size_t)levels);

    size_t bytes = 0;
    FOR_EACH (value, pipeline->body) {
        Home *home = &prepared->homes[value->id];
        bool takes_keys = opcode_info[value->opcode].rule == RULE_KEYS;
        if (takes_keys) {
            home->array = add_array(&bytes, MACHINE_I32);
            home->keys = NEW_ARRAY(arena, size_t, value->operands.count);
        }
        FOR_EACH (operand, value->operands) {
            if (takes_keys)
                home->keys[operand_index] = add_array(&bytes, operand->type);
            int level = 0;
            if (!is_leaf(operand)) {
                Home *origin = &prepared->homes[operand->id];
                if (origin->stage != home->stage && origin->array == NO_ARRAY)
                    origin->array = add_array(&bytes, operand->type);
                level = origin->level;
            }
            if (!is_constant(operand))
                needed_until[level] = prepared->stages[home->stage].level;
        }
    }

    prepared->positions = NEW_ARRAY(arena, size_t *, (size_t)levels);
    for (int level = 1; level < levels; level++) {
        prepared->positions[level] = NEW_ARRAY(arena, size_t, (size_t)level);
        for (int earlier = 0; earlier < level; earlier++)
            prepared->positions[level][earlier] =
                earlier == level - 1 || needed_until[earlier] >= level
                    ? add_array(&bytes, MACHINE_I32)
                    : NO_ARRAY;
    }
    kernel->entry->frame_bytes = bytes;
    return prepared;
}
