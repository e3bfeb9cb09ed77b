#include "support/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

const char *library_bind(void *library, const LibrarySymbol *symbols, size_t count, void *table)
{
    for (size_t index = 0; index < count; index++) {
        void *function = dlsym(library, symbols[index].name);
        if (!function)
            return symbols[index].name;
        memcpy((char *)table + symbols[index].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}

bool library_path(void *library, char path[PATH_MAX])
{
    static const char program[] = "/proc/self/exe";
    Dl_info symbol;
    struct link_map *object;
    bool found = library ? dlinfo(library, RTLD_DI_LINKMAP, (void *)&object) == 0
                         : dladdr1(program, &symbol, (void **)&object, RTLD_DL_LINKMAP) != 0;
    return found && realpath(object->l_name[0] ? object->l_name : program, path);
}

bool library_folder(void *library, char folder[PATH_MAX])
{
    if (!library_path(library, folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}
