/* The kernels of several queries, gathered into one piece of code for a GPU. */
#pragma once

#include "codegen/cuda/generate.h"
#include "ir/names.h"
#include "support/writer.h"

/* Starts zeroed. Each function returns false, with `error` filled, on failure. */
typedef struct {
    Arena arena;
    int architecture;
    size_t form;
    NameScope names;
    IncludeList includes;
    Writer kernels;
} Compilation;

bool compilation_start(Compilation *compilation, const char *target, const char *form,
                       Error *error);
/* `name` may be null. */
bool compilation_add(Compilation *compilation, const Description *query, const char *name,
                     Error *error);
/* The code is from malloc. */
bool compilation_finish(Compilation *compilation, bool use_cache, char **code, size_t *size,
                        Error *error);
void compilation_release(Compilation *compilation);
