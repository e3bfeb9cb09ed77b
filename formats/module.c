#include "formats/module.h"

#include "support/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

static const char module_name[] = "libtqp_formats_arrow.so";

const FormatsModule *formats_module_load(Error *error)
{
    char folder[PATH_MAX];
    if (!library_folder(NULL, folder)) {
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
