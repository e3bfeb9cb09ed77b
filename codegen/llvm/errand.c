/* LLVM cannot be interrupted, so all but the smallest drafts are completed as errands
 * (runtime/errand.h). The errand takes the draft's context, a share of the target, and the
 * worker's machine, and gives back what is left if the caller is still there. */

#include "codegen/llvm/module.h"

#include "runtime/errand.h"

#include <stdlib.h>

/* Cheap code for a draft of this size takes a few milliseconds. */
enum { QUICK_DRAFT_SIZE = 1000 };
/* What LLVM was measured to take for each unit of a large draft's size, rounded up. */
enum { BYTES_PER_UNIT = 2500 };

typedef struct {
    Draft draft;
    LLVMTargetMachineRef machine;
    OutputKind output;
    bool wants_code, succeeded;
    Code code;
    Error error;
} Completion;

static void complete(void *context)
{
    Completion *work = context;
    work->succeeded = complete_draft(&work->draft, work->machine, work->output,
                                     work->wants_code ? &work->code : NULL, &work->error);
    /* This too takes long for a large module. */
    if (work->wants_code) {
        LLVMContextDispose(work->draft.context);
        work->draft.context = NULL;
    }
}

static void discard(void *context)
{
    Completion *work = context;
    free(work->code.bytes);
    if (work->draft.context)
        LLVMContextDispose(work->draft.context);
    LLVMDisposeTargetMachine(work->machine);
    target_destroy(work->draft.target);
    free(work);
}

bool finish_draft(Draft *draft, OutputKind output, Code *code, const Resources *resources,
                  Error *error)
{
    LLVMTargetMachineRef machine = target_machine(draft->target, draft->worker, draft->tier);
    if (draft->tier == CPU_TIER_CHEAP && draft->size <= QUICK_DRAFT_SIZE)
        return complete_draft(draft, machine, output, code, error);

    Completion *work = malloc(sizeof *work);
    if (!work)
        return error_out_of_memory(error, "compiling");
    *work = (Completion){*draft, machine, output, .wants_code = code != NULL};
    draft->target->users++;
    Errand errand = {complete, discard, work, draft->size * BYTES_PER_UNIT};
    if (!errand_run(errand, resources, error)) {
        draft->target->compilers[draft->worker].machines[draft->tier] = NULL;
        draft->context = NULL;
        return false;
    }
    draft->target->users--;
    draft->context = work->draft.context;
    bool succeeded = work->succeeded;
    if (!succeeded)
        *error = work->error;
    else if (code)
        *code = work->code;
    free(work);
    return succeeded;
}
