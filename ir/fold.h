/* What instructions mean, for the compiler to work out what it can. */
#pragma once

#include "ir/pipeline.h"

/* The result of an instruction that has no effect and reads no state, given
 * its operands. It is exactly what a kernel would compute. */
Scalar fold_instruction(const Value *value, const Scalar *operands, TextHeap *heap);
/* Adds, subtracts or multiplies, as the opcode does or tests. Returns false beyond 128 bits. */
bool fold_exactly(Opcode opcode, Int128 left, Int128 right, Int128 *result);
