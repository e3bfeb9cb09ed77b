#include "engine/profile.h"

#include "support/writer.h"

#include <inttypes.h>

const char *describe_steps(Arena *arena, const Program *program, const StepProfile *profile)
{
    static const char *const seals[STATE_ROUND + 1] = {
        [STATE_TOTALS] = "total",   [STATE_TREE] = "build", [STATE_ROUND] = "begin",
        [STATE_BUFFER] = "collect", [STATE_MAP] = "merge",  [STATE_INDEX] = "build",
        [STATE_ORDER] = "sort"};
    Writer writer = {.arena = arena};
    for (int index = 0; index < program->step_count; index++) {
        Step step = program->steps[index];
        const char *verb = step.kind == STEP_SEAL || step.kind == STEP_LOOP
                               ? seals[program->states[step.subject].kind]
                               : NULL;
        if (step.kind != STEP_RUN && !verb)
            continue;
        write_format(&writer, "%9.3f ms %12" PRId64 " rows  ", 1e3 * profile[index].seconds,
                     profile[index].rows);
        if (verb)
            write_format(&writer, "%s %s\n", verb, program->states[step.subject].name);
        else
            write_format(&writer, "%s\n", program->kernels[step.subject].name);
    }
    return writer_string(&writer);
}
