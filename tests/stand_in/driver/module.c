/* Modules, which are shared libraries for the host, and the launching of their kernels. */

#include "tests/stand_in/driver/driver.h"

#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARCHITECTURE = 90, LONGEST_NAME = 256, RESIDENT_BLOCKS = 2 };

typedef struct Module {
    Resource resource;
    void *library;
    const StandInImage *image;
    Region *constants;
    int queued_launches;
} Module;

typedef struct Function {
    Resource resource;
    Module *module;
    const StandInKernel *kernel;
    char name[LONGEST_NAME];
} Function;

typedef struct {
    Work work;
    Module *module;
    Grid grid;
    _Alignas(16) char parameter[];
} QueuedLaunch;

/* An image comes without its size, but its section headers are the last thing in it. */
static size_t image_bytes(const void *image)
{
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
}

static void *open_library(const void *image)
{
    /* dlopen would take a second file of the same name for the first. */
    static unsigned long serial;
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stand-in-%lu-XXXXXX", folder ? folder : P_tmpdir, serial++);
    int file = mkstemp(path);
    if (file < 0)
        return NULL;
    size_t bytes = image_bytes(image);
    bool written = write(file, image, bytes) == (ssize_t)bytes;
    close(file);
    /* Unoptimised code can name an undefined function in a branch that NVRTC would remove. */
    void *library = written ? dlopen(path, RTLD_LAZY) : NULL;
    unlink(path);
    return library;
}

static void module_destroy(void *resource)
{
    Module *module = resource;
    for (Function *function = resource_first(RESOURCE_FUNCTION), *next; function; function = next) {
        next = (Function *)function->resource.next;
        if (function->module == module)
            resource_delete(RESOURCE_FUNCTION, function);
    }
    region_destroy(module->constants);
    dlclose(module->library);
    resource_delete(RESOURCE_MODULE, module);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(context);
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return complain(CUDA_ERROR_INVALID_IMAGE, "an image is not a cubin");
    void *library = open_library(image);
    if (!library) {
        const char *why = dlerror();
        return complain(CUDA_ERROR_INVALID_IMAGE, "cannot load an image: %s",
                        why ? why : "its temporary file cannot be written");
    }
    const StandInImage *loaded = dlsym(library, "stand_in_image");
    if (!loaded || loaded->architecture != ARCHITECTURE) {
        dlclose(library);
        return complain(CUDA_ERROR_NO_BINARY_FOR_GPU, "an image is not for sm_%d", ARCHITECTURE);
    }
    Resource header = {.owner = context, .noun = "a module", .destroy = module_destroy};
    *module = resource_create(RESOURCE_MODULE, sizeof(Module), header);
    (*module)->library = library;
    (*module)->image = loaded;
    (*module)->constants = region_create(context, REGION_CONSTANTS, loaded->begin,
                                         (size_t)(loaded->shared - loaded->begin));
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_MODULE, module, context));
    if (module->queued_launches > 0) {
        context->fault = complain(CUDA_ERROR_LAUNCH_FAILED, "a module is unloaded while in use");
        return context->fault;
    }
    module_destroy(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_MODULE, module, context));
    char symbol[LONGEST_NAME];
    snprintf(symbol, sizeof symbol, "stand_in_kernel_%s", name);
    const StandInKernel *kernel = dlsym(module->library, symbol);
    if (!kernel)
        return CUDA_ERROR_NOT_FOUND;
    FOR_EACH (Function, known, RESOURCE_FUNCTION)
        if (known->kernel == kernel) {
            *function = known;
            return CUDA_SUCCESS;
        }
    Resource header = {.owner = context, .noun = "a function"};
    *function = resource_create(RESOURCE_FUNCTION, sizeof(Function), header);
    (*function)->module = module;
    (*function)->kernel = kernel;
    snprintf((*function)->name, LONGEST_NAME, "%s", name);
    return CUDA_SUCCESS;
}

/* A small answer keeps grids small, so that grid-stride loops go round on little data. */
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared_bytes)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_FUNCTION, function, context));
    if (threads <= 0 || dynamic_shared_bytes != 0)
        return complain(CUDA_ERROR_INVALID_VALUE, "occupancy is asked for a bad block");
    *blocks = (unsigned)threads <= function->kernel->most_threads ? RESIDENT_BLOCKS : 0;
    return CUDA_SUCCESS;
}

static CUresult run_launch(Work *work, Context *context)
{
    QueuedLaunch *launch = (QueuedLaunch *)work;
    launch->module->queued_launches--;
    TRY(context->fault);
    return run_grid(&launch->grid);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned dynamic_shared_bytes, CUstream stream, void **parameters,
                        void **extra)
{
    ENTER(context);
    TRY(resource_check(RESOURCE_FUNCTION, function, context));
    TRY(stream_resolve(&stream, context));
    const StandInKernel *kernel = function->kernel;
    if (grid_x == 0 || grid_x > INT32_MAX || grid_y != 1 || grid_z != 1 || block_x == 0 ||
        block_x % WARP_LANES != 0 || block_x > kernel->most_threads ||
        block_x > MOST_BLOCK_THREADS || block_y != 1 || block_z != 1)
        return complain(CUDA_ERROR_INVALID_VALUE, "%s has a bad grid: %ux%ux%u blocks of %ux%ux%u",
                        function->name, grid_x, grid_y, grid_z, block_x, block_y, block_z);
    if (dynamic_shared_bytes != 0 || extra || !parameters || !parameters[0])
        return complain(CUDA_ERROR_INVALID_VALUE,
                        "%s must have one parameter and no dynamic shared memory", function->name);
    QueuedLaunch *launch = allocate(sizeof *launch + kernel->parameter_bytes);
    launch->work.run = run_launch;
    launch->module = function->module;
    launch->grid = (Grid){
        .context = context,
        .name = function->name,
        .image = function->module->image,
        .kernel = kernel,
        .blocks = grid_x,
        .threads = block_x,
        .parameter = memcpy(launch->parameter, parameters[0], kernel->parameter_bytes),
    };
    launch->module->queued_launches++;
    stream_add(stream, &launch->work);
    return CUDA_SUCCESS;
}
