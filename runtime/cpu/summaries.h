/* Builds totals and trees on the CPU. Each fills an empty relation, and fails for
 * want of memory or on being cancelled. */
#pragma once

#include "runtime/cpu/worker.h"

/* The bytes of texts go to the worker's heap. */
bool build_totals(Relation *totals, const ProgramState *state, const Relation *source,
                  const Resources *resources, Worker *worker);
/* The tree reads the source's arrays. */
bool build_tree(Relation *relation, const ProgramState *state, const Relation *source,
                const Resources *resources);
