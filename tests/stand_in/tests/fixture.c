#include "tests/stand_in/tests/fixture.h"
#include "tests/stand_in/nvrtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int real_stderr;

CUcontext use_device(int ordinal)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxRetain(&context, ordinal));
    OK(cuCtxSetCurrent(context));
    return context;
}

int open_device(void **state)
{
    (void)state;
    char bytes[32];
    snprintf(bytes, sizeof bytes, "%d", DEVICE_BYTES);
    setenv("TQP_STAND_IN_MEMORY", bytes, 1);
    setenv("TQP_STAND_IN_DEVICES", "2", 1);
    /* These kernels are not the product's, and many are wrong on purpose. */
    unsetenv("TQP_STAND_IN_KEEP");
    OK(cuInit(0));
    use_device(0);
    return 0;
}

int close_device(void **state)
{
    (void)state;
    return cuDevicePrimaryCtxRelease_v2(0);
}

char *compile(const char *text, const char *target, char log[static 1024])
{
    nvrtcProgram program;
    char *image = NULL;
    size_t size;
    OK(nvrtcCreateProgram(&program, text, "test.cu", 0, NULL, NULL));
    if (nvrtcCompileProgram(program, 1, &target) == NVRTC_SUCCESS) {
        OK(nvrtcGetCUBINSize(program, &size));
        image = malloc(size);
        OK(nvrtcGetCUBIN(program, image));
    }
    OK(nvrtcGetProgramLogSize(program, &size));
    char *whole_log = malloc(size);
    OK(nvrtcGetProgramLog(program, whole_log));
    snprintf(log, 1024, "%s", whole_log);
    free(whole_log);
    OK(nvrtcDestroyProgram(&program));
    return image;
}

CUmodule load(const char *text)
{
    char log[1024];
    char *image = compile(text, "-arch=sm_90", log);
    assert_string_equal(log, "");
    CUmodule module;
    OK(cuModuleLoadData(&module, image));
    free(image);
    return module;
}

CUresult launch(CUmodule module, unsigned blocks, unsigned threads, CUstream stream,
                void *parameter)
{
    CUfunction function;
    OK(cuModuleGetFunction(&function, module, "run"));
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, &parameter, NULL);
}

CUresult run(const char *text, unsigned blocks, unsigned threads, void *parameter)
{
    CUmodule module = load(text);
    CUresult result = launch(module, blocks, threads, NULL, parameter);
    if (result == CUDA_SUCCESS)
        result = cuCtxSynchronize();
    cuModuleUnload(module);
    return result;
}

CUresult run_on(const char *text, unsigned blocks, unsigned threads, void *data, size_t bytes)
{
    CUdeviceptr copy;
    OK(cuMemAlloc_v2(&copy, bytes));
    OK(cuMemcpyHtoDAsync_v2(copy, data, bytes, NULL));
    CUresult result = run(text, blocks, threads, &copy);
    cuMemcpyDtoHAsync_v2(data, copy, bytes, NULL);
    cuMemFree_v2(copy);
    return result;
}

void overhear(void)
{
    int file = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

void assert_heard(const char *words)
{
    char heard[2048] = "";
    ssize_t length = pread(STDERR_FILENO, heard, sizeof heard - 1, 0);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    if (length < 0 || !strstr(heard, words))
        fail_msg("expected \"%s\" on stderr, but found \"%s\"", words, heard);
}
