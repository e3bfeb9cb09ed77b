#include "engine/listing.h"

#include "support/writer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Description *description;
    Target *target;
    OutputKind output;
    const Resources *resources;
    Code code;
    Writer text;
} Listing;

static void list_kernels(Arena *arena, void *context)
{
    Listing *listing = context;
    for (int index = 0; index < listing->description->program->kernel_count; index++) {
        const Kernel *kernel = &listing->description->kernels[index];
        const char *symbol = arena_format(arena, "kernel_%d", index + 1);
        free(listing->code.bytes);
        listing->code = (Code){0};
        if (!cpu_kernel_compile(cpu_kernel_prepare(arena, kernel), symbol, listing->target, 0,
                                CPU_TIER_OPTIMISED, listing->output, listing->resources,
                                &listing->code, arena->error))
            fail_with_error(arena);
        write_format(&listing->text, "%s%s %s: ", index > 0 ? "\n" : "",
                     listing->output == OUTPUT_LLVM ? ";" : "#", symbol);
        write_quoted(&listing->text, kernel->entry->name, strlen(kernel->entry->name));
        write_string(&listing->text, "\n");
        write_bytes(&listing->text, listing->code.bytes, listing->code.size);
    }
}

const char *list_cpu_code(Arena *arena, const Description *description, const char *target,
                          OutputKind output, const Resources *resources)
{
    Listing listing = {description, target_create(target, arena->error), output, resources,
                       .text = {.arena = arena}};
    bool listed = listing.target && target_reserve_workers(listing.target, 1, arena->error) &&
                  arena_try(arena, arena->error, list_kernels, &listing);
    free(listing.code.bytes);
    target_destroy(listing.target);
    if (!listed)
        fail_with_error(arena);
    return writer_string(&listing.text);
}
