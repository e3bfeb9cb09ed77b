/* Finds the buffers whose order someone can tell. The others may be filled in any. */
#pragma once

#include "ir/pipeline.h"

/* Returns a flag for each state, by id. */
bool *find_ordered_buffers(const Module *module);
