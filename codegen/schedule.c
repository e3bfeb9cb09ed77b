#include "codegen/schedule.h"

typedef struct {
    Arena *arena;
    const int *numbers;
    int *last_use; /* by state id: the last kernel that needs it */
    bool *sealed;
    StepList steps;
} Scheduler;

static void seal(Scheduler *scheduler, const State *state)
{
    if (!state || scheduler->sealed[state->id])
        return;
    seal(scheduler, state->source);
    scheduler->sealed[state->id] = true;
    PUSH(scheduler->arena, scheduler->steps, (Step){STEP_SEAL, scheduler->numbers[state->id]});
}

static void note_use(Scheduler *scheduler, const State *state, size_t kernel)
{
    for (; state; state = state->source)
        scheduler->last_use[state->id] = (int)kernel;
}

/* A state is sealed when it is first read, and released after it is last. */
StepList schedule_steps(const Module *module, const int *numbers)
{
    Arena *arena = module->arena;
    size_t ids = (size_t)module->states_created;
    Scheduler scheduler = {
        arena, numbers, NEW_ARRAY(arena, int, ids), NEW_ARRAY(arena, bool, ids), {0}};
    FOR_EACH (pipeline, module->pipelines) {
        note_use(&scheduler, pipeline->source, pipeline_index);
        FOR_EACH (value, pipeline->body)
            note_use(&scheduler, value_state(value), pipeline_index);
    }
    FOR_EACH (pipeline, module->pipelines) {
        seal(&scheduler, pipeline->source);
        FOR_EACH (value, pipeline->body)
            if (opcode_info[value->opcode].effect != EFFECT_WRITES || value->opcode == OPCODE_MARK)
                seal(&scheduler, value_state(value));
        PUSH(arena, scheduler.steps, (Step){STEP_RUN, (int)pipeline_index});
        for (size_t index = module->states.count; index > 0; index--) {
            const State *state = module->states.items[index - 1];
            if (scheduler.last_use[state->id] == (int)pipeline_index &&
                scheduler.sealed[state->id] && state != module->result)
                PUSH(arena, scheduler.steps, (Step){STEP_RELEASE, (int)index - 1});
        }
    }
    seal(&scheduler, module->result);
    return scheduler.steps;
}
