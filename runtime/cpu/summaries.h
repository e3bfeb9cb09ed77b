/* Builds totals and trees on the CPU. Each fills an empty relation, and fails for
 * want of memory or on being cancelled. */
#pragma once

#include "runtime/relation.h"

/* The bytes of texts go to `lasting`. */
bool build_totals(Relation *totals, const ProgramState *state, const Relation *source,
                  const Resources *resources, Holdings *lasting);
/* The tree reads the source's arrays. */
bool build_tree(Relation *relation, const ProgramState *state, const Relation *source,
                const Resources *resources);
