#include "engine/compilation.h"

#include "engine/connection.h"
#include "runtime/cuda/toolchain.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FORM_CUDA, FORM_PTX, FORM_CUBIN };
enum { OLDEST_ARCHITECTURE = 80, ARCHITECTURE_LIMIT = 1000 };

typedef struct {
    Compilation *compilation;
    const char *target, *form, *name;
    const Description *query;
    const char *text;
} Request;

static void start(Arena *arena, void *context)
{
    static const char *const forms[] = {
        [FORM_CUDA] = "cuda", [FORM_PTX] = "ptx", [FORM_CUBIN] = "cubin"};
    const Request *request = context;
    const char *target = request->target;
    char *end = NULL;
    long architecture = strncmp(target, "sm_", 3) == 0 && isdigit((unsigned char)target[3])
                            ? strtol(target + 3, &end, 10)
                            : 0;
    if (architecture < OLDEST_ARCHITECTURE || architecture >= ARCHITECTURE_LIMIT || *end)
        fail(arena, ERROR_USAGE, NO_SPAN,
             "the target to compile for must be sm_%d or a later GPU, not \"%s\"",
             OLDEST_ARCHITECTURE, target);
    request->compilation->architecture = (int)architecture;
    request->compilation->form =
        choose_by_name(arena, "the form of the code", request->form, forms, COUNT_OF(forms));
}

bool compilation_start(Compilation *compilation, const char *target, const char *form, Error *error)
{
    compilation->names.arena = compilation->kernels.arena = &compilation->arena;
    return arena_try(&compilation->arena, error, start,
                     &(Request){compilation, .target = target, .form = form});
}

static void add(Arena *arena, void *context)
{
    const Request *request = context;
    Compilation *compilation = request->compilation;
    const char *name = scope_claim(&compilation->names, request->name ? request->name : "query");
    write_format(&compilation->kernels, "\n%s",
                 cuda_generate_all(arena, request->query, arena_format(arena, "%s_kernel", name),
                                   &compilation->includes));
}

bool compilation_add(Compilation *compilation, const Description *query, const char *name,
                     Error *error)
{
    return arena_try(&compilation->arena, error, add,
                     &(Request){compilation, .name = name, .query = query});
}

static void assemble(Arena *arena, void *context)
{
    Request *request = context;
    const Compilation *compilation = request->compilation;
    if (compilation->kernels.length == 0)
        fail(arena, ERROR_QUERY, NO_SPAN, "there is no query to compile");
    request->text = arena_format(
        arena,
        "// Made by tqpc, for NVRTC with -std=c++17 -default-device --device-int128 "
        "--fmad=false.\n\n%s",
        cuda_assemble(arena, compilation->includes, writer_string(&compilation->kernels)));
}

bool compilation_finish(Compilation *compilation, bool use_cache, char **code, size_t *size,
                        Error *error)
{
    Request request = {.compilation = compilation};
    if (!arena_try(&compilation->arena, error, assemble, &request))
        return false;
    if (compilation->form == FORM_CUDA) {
        *size = strlen(request.text);
        return (*code = strdup(request.text)) ||
               error_set(error, ERROR_MEMORY, NO_SPAN, "out of memory while compiling");
    }
    Toolchain *toolchain = toolchain_open(0, use_cache, error);
    if (!toolchain)
        return false;
    Image image = {0};
    bool compiled =
        toolchain_compile(toolchain, request.text, compilation->architecture,
                          compilation->form == FORM_PTX ? IMAGE_PTX : IMAGE_CUBIN, &image, error);
    toolchain_close(toolchain);
    *code = image.bytes;
    *size = image.size;
    return compiled;
}

void compilation_release(Compilation *compilation)
{
    arena_release(&compilation->arena);
}
