/* What comes before a stage's loop, as fetches.c has planned it. */

#include "codegen/llvm/emitter.h"
#include "runtime/cpu/prefetch.h"

/* Computes a value ahead of its stage's loop, with what it needs of that stage. */
static void emit_early(Emitter *emitter, const Value *value, size_t stage)
{
    if (is_leaf(value) || emitter->prepared->homes[value->id].stage != stage ||
        emitter->values[value->id])
        return;
    FOR_EACH (operand, value->operands)
        emit_early(emitter, operand, stage);
    emit_instruction(emitter, value);
}

static void compute_positions(Emitter *emitter, Fetch fetch, LLVMValueRef count)
{
    LLVMValueRef room = frame_array(emitter, fetch.room);
    Loop loop = begin_rows(emitter, "positions", count);
    emit_early(emitter, fetch.value, emitter->prepared->homes[fetch.value->id].stage);
    store_lanes(emitter, operand_value(emitter, fetch.value), MACHINE_I32, room);
    end_loop(emitter, loop, emitter->lanes, count);
    emitter->fetched[fetch.value->id] = room;
}

void emit_fetches(Emitter *emitter, const StagePlan *stage, LLVMValueRef count)
{
    forget_values(emitter, emitter->fetched);
    FOR_EACH (fetch, stage->fetches) {
        if (fetch.value->opcode == OPCODE_LOAD ||
            emitter->prepared->homes[fetch.value->id].level < emitter->level)
            emit_fetch(emitter, fetch, count);
        else
            compute_positions(emitter, fetch, count);
    }
}

static void prefetch_text(const Emitter *emitter, LLVMValueRef text)
{
    LLVMValueRef bytes = LLVMBuildExtractValue(emitter->builder, text, 0, "");
    emit_prefetch(emitter, bytes);
    emit_prefetch(emitter, offset_by(emitter, bytes, SHORT_READ_BYTES - 1));
}

void emit_announcements(Emitter *emitter, const StagePlan *stage, LLVMValueRef count)
{
    size_t number = (size_t)(stage - emitter->prepared->stages);
    Loop loop = begin_rows(emitter, "prefetch", count);
    FOR_EACH (value, stage->announced) {
        emit_early(emitter, announced_operand(value), number);
        if (value->opcode == OPCODE_REDUCE)
            prefetch_accumulator(emitter, value);
        else
            prefetch_text(emitter, operand_value(emitter, value));
    }
    end_loop(emitter, loop, 1, count);
}
