/* An object file in the making: optimised kernels for one or more processors of an
 * architecture, and the data that describes them. */
#pragma once

#include "codegen/image.h"
#include "codegen/llvm/backend.h"

typedef struct ObjectFile ObjectFile;

/* `baseline` decides the architecture, and must outlast the file, as must `resources`.
 * Returns null on failure. */
ObjectFile *object_create(Target *baseline, const Resources *resources, Error *error);
/* Accepts null. */
void object_destroy(ObjectFile *object);

/* Adds the kernel as a function that only the file's own data can name. */
bool object_add_kernel(ObjectFile *object, const CpuKernel *kernel, const char *symbol,
                       Target *target, Error *error);
/* Adds the data, and gives the file. Symbols that it names and that are no kernels are external. */
bool object_finish(Arena *arena, ObjectFile *object, const DataImage *data, OutputKind output,
                   Code *code, Error *error);
