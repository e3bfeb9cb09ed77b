/* Finds NVRTC, and loads it as a table of functions. */
#pragma once

#include "support/error.h"
#include "support/library.h"

typedef struct NvrtcProgram NvrtcProgram;

/* An nvrtcResult. */
typedef int NvrtcResult;

enum { NVRTC_SUCCESS = 0, NVRTC_OUT_OF_MEMORY = 1, NVRTC_BUILTINS_FAILED = 7 };

/* clang-format off */
#define NVRTC_FUNCTIONS(ROW)                                                                       \
    ROW(NvrtcResult, version, nvrtcVersion, int *major, int *minor)                                \
    ROW(const char *, error_string, nvrtcGetErrorString, NvrtcResult result)                       \
    ROW(NvrtcResult, architecture_count, nvrtcGetNumSupportedArchs, int *count)                    \
    ROW(NvrtcResult, architectures, nvrtcGetSupportedArchs, int *architectures)                    \
    ROW(NvrtcResult, create, nvrtcCreateProgram, NvrtcProgram **program, const char *text,         \
        const char *name, int header_count, const char *const *headers, const char *const *names)  \
    ROW(NvrtcResult, compile, nvrtcCompileProgram, NvrtcProgram *program, int option_count,        \
        const char *const *options)                                                                \
    ROW(NvrtcResult, destroy, nvrtcDestroyProgram, NvrtcProgram **program)                         \
    ROW(NvrtcResult, log_size, nvrtcGetProgramLogSize, NvrtcProgram *program, size_t *size)        \
    ROW(NvrtcResult, log, nvrtcGetProgramLog, NvrtcProgram *program, char *bytes)                  \
    ROW(NvrtcResult, cubin_size, nvrtcGetCUBINSize, NvrtcProgram *program, size_t *size)           \
    ROW(NvrtcResult, cubin, nvrtcGetCUBIN, NvrtcProgram *program, char *bytes)                     \
    ROW(NvrtcResult, ptx_size, nvrtcGetPTXSize, NvrtcProgram *program, size_t *size)               \
    ROW(NvrtcResult, ptx, nvrtcGetPTX, NvrtcProgram *program, char *bytes)
/* clang-format on */

typedef struct {
#define MEMBER(result, member, symbol, ...) result (*member)(__VA_ARGS__);
    NVRTC_FUNCTIONS(MEMBER)
#undef MEMBER
    int major, minor;
    char path[PATH_MAX];
} Nvrtc;

/* Loads the first NVRTC whose code the driver can run and that knows the
 * architecture. Either may be 0, for any. The library then stays loaded. */
bool nvrtc_find(Nvrtc *nvrtc, int driver_version, int architecture, Error *error);

/* Returns false, with the cause and the remedy, if it cannot compile for `architecture`. */
bool nvrtc_check_architecture(const Nvrtc *nvrtc, int architecture, Error *error);
