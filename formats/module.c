#include "formats/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char module_name[] = "libtqp_formats_arrow.so";

/* The folder of the library or program that holds this code, with links followed. */
static bool find_own_folder(char folder[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1(module_name, &symbol, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

const FormatsModule *formats_module_load(Error *error)
{
    char folder[PATH_MAX];
    if (!find_own_folder(folder)) {
        error_set(error, ERROR_FILE, NO_SPAN, "cannot find %s, which reads files", module_name);
        return NULL;
    }
    char path[PATH_MAX + sizeof module_name];
    snprintf(path, sizeof path, "%s/%s", folder, module_name);

    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const FormatsModule *module = library ? dlsym(library, "tqp_formats_module") : NULL;
    if (!module)
        error_set(error, ERROR_FILE, NO_SPAN, "cannot load the module that reads files: %s",
                  dlerror());
    return module;
}
