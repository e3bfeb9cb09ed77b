/* Loads and launches kernels, and compiles the runtime's own when they are first needed.
 *
 * Loading code, and the first launch that needs deeper stacks, take device memory
 * that the pool may be keeping. Those calls are repeated once it has given that back. */

#include "runtime/cuda/device_state.h"
#include "support/clock.h"
#include "support/cuda_source.h"
#include "templates/cuda/arguments.h"

#include <stdlib.h>
#include <string.h>

/* A file of the runtime's kernels, loaded on a device. */
struct LibraryEntry {
    LibraryEntry *next;
    GpuModule *module;
    char file[];
};

#define CALL_WITH_RELIEF(device, member, ...)                             \
    for (bool again = !device_has_failed(device); again;) {               \
        DriverResult result = device_driver(device)->member(__VA_ARGS__); \
        again = device_pool_relieve(device, result);                      \
        device_check(device, again ? DRIVER_SUCCESS : result, #member);   \
    }

GpuModule *device_load(Device *device, Image image)
{
    GpuModule *module = NULL;
    CALL_WITH_RELIEF(device, module_load, &module, image.bytes);
    return module;
}

void device_unload(Device *device, GpuModule *module)
{
    if (!module)
        return;
    device_wait(device);
    device_check(device, device_driver(device)->module_unload(module), "module_unload");
}

GpuFunction *device_function(Device *device, GpuModule *module, const char *name)
{
    GpuFunction *function = NULL;
    CALL_WITH_RELIEF(device, module_function, &function, module, name);
    return function;
}

typedef struct {
    Device *device;
    const char *file;
    Image image;
} LibraryBuild;

static void build_library_file(Arena *arena, void *context)
{
    LibraryBuild *build = context;
    const char *text =
        cuda_paste_includes(arena, arena_format(arena, "#include \"%s\"\n", build->file));
    if (!toolchain_compile(build->device->toolchain, text, build->device->info.architecture,
                           IMAGE_CUBIN, &build->image, arena->error))
        fail_with_error(arena);
}

static GpuModule *load_library_file(Device *device, const char *file)
{
    double start = clock_seconds();
    Arena arena = {0};
    Error error;
    LibraryBuild build = {.device = device, .file = file};
    if (!arena_try(&arena, &error, build_library_file, &build))
        device_fail(device, &error);
    arena_release(&arena);
    GpuModule *module = device_load(device, build.image);
    free(build.image.bytes);
    device->times.compiling += clock_seconds() - start;
    return module;
}

static GpuModule *library_module(Device *device, const char *file)
{
    for (const LibraryEntry *entry = device->library; entry; entry = entry->next)
        if (strcmp(entry->file, file) == 0)
            return entry->module;

    size_t size = strlen(file) + 1;
    LibraryEntry *entry = device_bookkeeping(device, sizeof *entry + size);
    GpuModule *module = entry ? load_library_file(device, file) : NULL;
    if (!module) {
        free(entry);
        return NULL;
    }
    memcpy(entry->file, file, size);
    entry->module = module;
    entry->next = device->library;
    device->library = entry;
    return module;
}

GpuFunction *device_library_function(Device *device, const char *file, const char *name)
{
    return device_function(device, library_module(device, file), name);
}

void device_library_close(Device *device)
{
    while (device->library) {
        LibraryEntry *entry = device->library;
        device->library = entry->next;
        device_unload(device, entry->module);
        free(entry);
    }
}

void device_launch(Device *device, GpuFunction *function, int64_t blocks, const void *parameter)
{
    if (blocks <= 0)
        return;
    /* The driver refuses more than INT32_MAX, so no count is cut short in silence. */
    unsigned grid = (unsigned)MIN(blocks, (int64_t)UINT32_MAX);
    void *parameters[] = {(void *)parameter};
    CALL_WITH_RELIEF(device, launch, function, grid, 1, 1, GPU_BLOCK_THREADS, 1, 1, 0,
                     device->stream, parameters, NULL);
}

int64_t device_grid(Device *device, GpuFunction *function, int64_t threads)
{
    int64_t wanted = (threads + GPU_BLOCK_THREADS - 1) / GPU_BLOCK_THREADS;
    int each = 1;
    if (wanted > device->info.multiprocessors)
        DEVICE_CALL(device, resident_blocks, &each, function, GPU_BLOCK_THREADS, 0);
    int64_t resident = (int64_t)each * device->info.multiprocessors;
    return MAX(MIN(wanted, resident), 1);
}
