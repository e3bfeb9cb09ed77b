/* Shared libraries that are loaded at run time. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* A function of a library, and where a table of function pointers holds it. */
typedef struct {
    const char *name;
    size_t offset;
} LibrarySymbol;

/* Fills `table` from a handle of dlopen. Returns null, or the name that the library lacks. */
const char *library_bind(void *library, const LibrarySymbol *symbols, size_t count, void *table);

/* The file, with links followed, of a handle of dlopen. Null stands for the
 * library or program that holds this code. */
bool library_path(void *library, char path[PATH_MAX]);
/* The folder of that file. */
bool library_folder(void *library, char folder[PATH_MAX]);
