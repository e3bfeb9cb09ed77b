/* What instructions mean, for the compiler to work out what it can. */
#pragma once

#include "ir/pipeline.h"

/* The result of an instruction that has no effect and reads no state, given
 * its operands. It is exactly what a kernel would compute. */
Scalar fold_instruction(const Value *value, const Scalar *operands, TextHeap *heap);
