/* The rules by which the builder avoids an instruction. */
#pragma once

#include "ir/builder.h"

/* A simpler value equal to an instruction without an effect, or null. */
Value *simplify(Builder *builder, const Value *instruction);
/* Whether an effect's own condition rules it out. */
bool never_happens(const Value *instruction);
