/* If TQP_NVRTC is set, it names the one file or folder to use. Otherwise the
 * dynamic loader is asked first, and then each row of `places`. Within a place
 * the newer major version goes first.
 *
 * A driver runs the machine code of any NVRTC whose major version is no greater
 * than its own, whatever their minor versions. */

#include "runtime/cuda/compiler/toolchain_nvrtc.h"

#include "runtime/cuda/supported.h"
#include "support/arena.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Loading NVRTC relocates 100 MB of code, which is worth doing only once. */
enum { LOAD_FLAGS = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE };

#define IN_TOOLKIT "/{lib64,lib}"
#define IN_WHEELS "/nvidia/{cu13,cuda_nvrtc}/lib"
#define IN_ENVIRONMENT "/lib/python3*/site-packages" IN_WHEELS

typedef struct {
    enum { UNDER_ROOT, UNDER_VARIABLE, UNDER_OWN_FOLDER } base;
    const char *variable;
    const char *folders; /* a pattern for glob */
} Place;

static const Place places[] = {
    {UNDER_VARIABLE, "CUDA_HOME", IN_TOOLKIT},
    {UNDER_VARIABLE, "CUDA_PATH", IN_TOOLKIT},
    {UNDER_ROOT, NULL, "/usr/local/cuda*" IN_TOOLKIT},
    {UNDER_VARIABLE, "VIRTUAL_ENV", IN_ENVIRONMENT},
    {UNDER_VARIABLE, "CONDA_PREFIX", "{/lib," IN_ENVIRONMENT "}"},
    /* In a bundle, in site-packages/tqpc, and in the build folder of a checkout. */
    {UNDER_OWN_FOLDER, NULL, "{," IN_WHEELS "}"},
    {UNDER_OWN_FOLDER, NULL, "/.." IN_WHEELS},
    {UNDER_OWN_FOLDER, NULL, "/../.venv" IN_ENVIRONMENT},
};

static const LibrarySymbol symbols[] = {
#define SYMBOL(result, member, symbol, ...) {#symbol, offsetof(Nvrtc, member)},
    NVRTC_FUNCTIONS(SYMBOL)
#undef SYMBOL
};

typedef struct {
    Nvrtc *nvrtc;
    int driver_version, architecture;
    Error *error; /* why the last library that was found would not do */
} Search;

static bool suggest_wheel(const Search *search)
{
    bool older = search->driver_version / 1000 == OLDEST_CUDA;
    error_hint(search->error,
               "run `pip install nvidia-cuda-nvrtc%s`, install a CUDA %d toolkit, or set TQP_NVRTC "
               "to the library's path",
               older ? "-cu12" : "", older ? OLDEST_CUDA : NEWEST_CUDA);
    return false;
}

bool nvrtc_check_architecture(const Nvrtc *nvrtc, int architecture, Error *error)
{
    int known[128], count = 0;
    if (nvrtc->architecture_count(&count) != NVRTC_SUCCESS || count > (int)COUNT_OF(known) ||
        nvrtc->architectures(known) != NVRTC_SUCCESS)
        count = 0;
    for (int index = 0; index < count; index++)
        if (known[index] == architecture)
            return true;
    error_set(error, ERROR_UNSUPPORTED, NO_SPAN, "NVRTC %d.%d at %s cannot compile for sm_%d",
              nvrtc->major, nvrtc->minor, nvrtc->path, architecture);
    error_hint(error, "a GPU that is newer than NVRTC needs a newer toolkit or wheel");
    return false;
}

static bool is_suitable(const Search *search)
{
    const Nvrtc *nvrtc = search->nvrtc;
    int driver = search->driver_version;
    if (nvrtc->major < OLDEST_CUDA) {
        error_set(search->error, ERROR_UNSUPPORTED, NO_SPAN, "NVRTC %d.%d at %s is too old",
                  nvrtc->major, nvrtc->minor, nvrtc->path);
        return suggest_wheel(search);
    }
    if (driver != 0 && nvrtc->major > driver / 1000) {
        error_set(search->error, ERROR_UNSUPPORTED, NO_SPAN,
                  "the NVIDIA driver supports CUDA %d.%d, which is too old for code from NVRTC "
                  "%d.%d at %s",
                  driver / 1000, driver % 1000 / 10, nvrtc->major, nvrtc->minor, nvrtc->path);
        return suggest_wheel(search);
    }
    return search->architecture == 0 ||
           nvrtc_check_architecture(nvrtc, search->architecture, search->error);
}

/* NVRTC asks the loader for its builtins by name alone, which fails unless their
 * folder is on its path or they are loaded already. */
static bool load_builtins(const Search *search, void *library, bool required)
{
    const Nvrtc *nvrtc = search->nvrtc;
    char folder[PATH_MAX] = "", path[PATH_MAX + 64];
    library_folder(library, folder);
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc->major,
             nvrtc->minor);
    if (dlopen(path, LOAD_FLAGS) || !required)
        return true;
    error_set(search->error, ERROR_UNSUPPORTED, NO_SPAN, "NVRTC lacks its builtins library: %s",
              dlerror());
    return suggest_wheel(search);
}

/* A library that the user or the loader chose may have its builtins elsewhere. */
static bool try_library(const Search *search, const char *name, bool needs_builtins)
{
    Nvrtc *nvrtc = search->nvrtc;
    void *library = dlopen(name, LOAD_FLAGS);
    if (!library && !strchr(name, '/'))
        return false;
    if (!library) {
        error_set(search->error, ERROR_UNSUPPORTED, NO_SPAN, "cannot load NVRTC: %s", dlerror());
        return suggest_wheel(search);
    }
    if (library_bind(library, symbols, COUNT_OF(symbols), nvrtc) ||
        nvrtc->version(&nvrtc->major, &nvrtc->minor) != NVRTC_SUCCESS ||
        !library_path(library, nvrtc->path)) {
        error_set(search->error, ERROR_UNSUPPORTED, NO_SPAN, "%s is not NVRTC %d or later", name,
                  OLDEST_CUDA);
        return suggest_wheel(search);
    }
    return is_suitable(search) && load_builtins(search, library, needs_builtins);
}

/* `base` is taken literally, whatever characters it holds. */
static bool try_folders(const Search *search, const char *base, const char *folders,
                        bool needs_builtins)
{
    char pattern[3 * PATH_MAX];
    size_t length = 0;
    for (; *base && length < 2 * PATH_MAX; base++) {
        if (strchr("*?[]{},\\", *base))
            pattern[length++] = '\\';
        pattern[length++] = *base;
    }
    snprintf(pattern + length, sizeof pattern - length, "%s/libnvrtc.so.{%d,%d}", folders,
             NEWEST_CUDA, OLDEST_CUDA);

    glob_t matches = {0};
    bool found = false;
    if (glob(pattern, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t index = 0; index < matches.gl_pathc && !found; index++)
            found = try_library(search, matches.gl_pathv[index], needs_builtins);
    globfree(&matches);
    return found;
}

static bool try_place(const Search *search, const Place *place)
{
    char folder[PATH_MAX] = "";
    const char *base = place->base == UNDER_VARIABLE ? secure_getenv(place->variable) : folder;
    if (place->base == UNDER_OWN_FOLDER)
        library_folder(NULL, folder);
    bool exists = place->base == UNDER_ROOT || (base && *base);
    return exists && try_folders(search, base, place->folders, true);
}

static bool try_everywhere(const Search *search)
{
    for (int major = NEWEST_CUDA; major >= OLDEST_CUDA; major--) {
        char name[32];
        snprintf(name, sizeof name, "libnvrtc.so.%d", major);
        if (try_library(search, name, false))
            return true;
    }
    for (size_t index = 0; index < COUNT_OF(places); index++)
        if (try_place(search, &places[index]))
            return true;
    return false;
}

static bool try_choice(const Search *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return try_folders(search, path, "", false);
    return try_library(search, path, false);
}

bool nvrtc_find(Nvrtc *nvrtc, int driver_version, int architecture, Error *error)
{
    Error reason;
    const Search search = {nvrtc, driver_version, architecture, &reason};
    const char *choice = secure_getenv("TQP_NVRTC");
    bool chosen = choice && *choice;
    error_set(&reason, ERROR_UNSUPPORTED, NO_SPAN, "cannot find NVRTC, NVIDIA's CUDA compiler%s%s",
              chosen ? ", at TQP_NVRTC=" : "", chosen ? choice : "");
    suggest_wheel(&search);
    if (chosen ? try_choice(&search, choice) : try_everywhere(&search))
        return true;
    *error = reason;
    return false;
}
