/* What `tqpc doctor` reports. */

#include "codegen/llvm/backend.h"
#include "include/tqp.h"
#include "runtime/cuda/compiler/doctor.h"

#include <string.h>

static void describe(Arena *arena, void *text)
{
    Writer writer = {.arena = arena};
    cpu_describe(&writer, DOCTOR_LABEL_WIDTH);
    cuda_describe(&writer);
    *(char **)text = strdup(writer_string(&writer));
}

char *tqp_describe_machine(void)
{
    Arena arena = {0};
    char *text = NULL;
    arena_try(&arena, &(Error){0}, describe, (void *)&text);
    arena_release(&arena);
    return text;
}
