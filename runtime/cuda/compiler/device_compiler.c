#include "runtime/cuda/compiler/device_compiler.h"

#include "runtime/cuda/device_state.h"
#include "support/clock.h"
#include "support/cuda_source.h"

#include <stdlib.h>

typedef struct {
    Device *device;
    const char *file;
    Image image;
} LibraryBuild;

static void build_library_file(Arena *arena, void *context)
{
    LibraryBuild *build = context;
    const char *text = cuda_library_text(arena, build->file);
    if (!toolchain_compile(build->device->cuda->toolchain, text, build->device->info.architecture,
                           IMAGE_CUBIN, &build->image, arena->error))
        fail_with_error(arena);
}

static GpuModule *compile_library_file(Device *device, const char *file)
{
    double start = clock_seconds();
    Arena arena = {0};
    Error error;
    LibraryBuild build = {.device = device, .file = file};
    if (!arena_try(&arena, &error, build_library_file, &build))
        device_fail(device, &error);
    arena_release(&arena);
    GpuModule *module = device_load(device, build.image.bytes);
    free(build.image.bytes);
    device->times.compiling += clock_seconds() - start;
    return module;
}

bool cuda_add_toolchain(Cuda *cuda, bool use_cache, Error *error)
{
    if (cuda->toolchain)
        toolchain_use_cache(cuda->toolchain, use_cache);
    else
        cuda->toolchain = toolchain_open(
            cuda->driver.cuda_version, driver_newest_architecture(&cuda->driver), use_cache, error);
    cuda->compile_library_file = compile_library_file;
    cuda->close_toolchain = toolchain_close;
    return cuda->toolchain;
}

Toolchain *cuda_toolchain(const Cuda *cuda)
{
    return cuda->toolchain;
}
