#include "runtime/execution.h"

#include "support/arena.h"
#include "support/clock.h"

const Batch *execution_result(const Execution *execution)
{
    return execution->result;
}

void execution_destroy(Execution *execution)
{
    if (execution)
        execution->destroy(execution);
}

static bool take_step(Step step, const StepActions *actions, void *context, int64_t *rows,
                      Error *error)
{
    if (step.kind == STEP_RUN)
        return actions->run(context, step.subject, rows, error);
    if (step.kind == STEP_SEAL)
        return actions->seal(context, step.subject, rows, error);
    actions->release(context, step.subject);
    return true;
}

bool run_steps(const Program *program, const StepActions *actions, void *context,
               const Resources *resources, StepProfile *profile, Error *error)
{
    for (int number = 0; number < program->step_count; number++) {
        double started = profile ? clock_seconds() - actions->seconds_compiling(context) : 0;
        int64_t rows = 0;
        if (!check_not_cancelled(resources, error) ||
            !take_step(program->steps[number], actions, context, &rows, error))
            return false;
        if (!profile)
            continue;
        if (actions->wait)
            actions->wait(context);
        profile[number] =
            (StepProfile){clock_seconds() - actions->seconds_compiling(context) - started, rows};
    }
    return true;
}

const char *state_activity(const ProgramState *state)
{
    switch (state->kind) {
    case STATE_MAP: return ACTIVITY_GROUPING;
    case STATE_INDEX:
    case STATE_MARKS: return "joining";
    case STATE_ORDER: return "sorting";
    default: return ACTIVITY_COLLECTING;
    }
}

bool binding_is_written(const Binding *binding)
{
    return binding->kind != BINDING_ARRAY && binding->kind != BINDING_PROBER;
}

const Table *scanned_table(const Program *program, const Table *const *tables,
                           const ProgramKernel *kernel)
{
    const ProgramState *source = &program->states[kernel->source];
    return source->kind == STATE_TABLE ? tables[source->table] : NULL;
}

int limited_buffer(const Program *program, const ProgramKernel *kernel)
{
    for (int number = 0; number < kernel->binding_count; number++) {
        const Binding *binding = &kernel->bindings[number];
        if (binding->kind == BINDING_APPENDER && program->states[binding->state].rows >= 0)
            return binding->state;
    }
    return -1;
}

int64_t order_rows(const ProgramState *order, int64_t source_rows)
{
    return order->rows < 0 ? source_rows : MIN(order->rows, source_rows);
}

int64_t probe_fan_out(const Index *index, ProbeMode mode)
{
    bool multiplies = index->starts && (mode == PROBE_INNER || mode == PROBE_OUTER);
    return multiplies && index->distinct > 0 ? index->rows / index->distinct : 1;
}

bool check_row_numbers_fit(int64_t rows, const char *activity, Error *error)
{
    return rows <= INT32_MAX ||
           error_set(error, ERROR_UNSUPPORTED, NO_SPAN, "%s more than %d rows is not supported",
                     activity, INT32_MAX);
}

bool text_too_long_error(Error *error)
{
    return error_set(error, ERROR_UNSUPPORTED, NO_SPAN,
                     "a text value would be longer than the limit of %d bytes", TEXT_LENGTH_LIMIT);
}
