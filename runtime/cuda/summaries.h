/* Builds totals and trees on a GPU, from the arrays that it has of their keys. */
#pragma once

#include "runtime/cuda/site.h"

Rows summary_build(Site *site, const ProgramState *state, const Array *keys, int64_t rows);
