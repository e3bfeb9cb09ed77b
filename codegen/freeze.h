/* Copies programs, and what they assume, into an object file's data. */
#pragma once

#include "codegen/image.h"
#include "runtime/compiled.h"

const Program *freeze_program(DataImage *image, const Program *program);
const CompiledTable *freeze_tables(DataImage *image, const CompiledTable *tables, int count);
const TableAssumptions *freeze_assumptions(DataImage *image, const TableAssumptions *assumptions,
                                           const CompiledTable *tables, int count);
const CompiledParameter *freeze_parameters(DataImage *image, const CompiledParameter *parameters,
                                           int count);
/* Fills a GpuCode that lies in the image. */
void freeze_gpu_code(DataImage *image, GpuCode *to, const GpuCode *from);
