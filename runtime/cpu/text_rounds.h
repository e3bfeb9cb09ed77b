/* Frees the text that the earlier rounds of a recursion have made. */
#pragma once

#include "runtime/cpu/execution.h"

/* Call this whenever a round has been sealed. Fails for want of memory. */
bool collect_text_of_rounds(CpuExecution *execution, int round);
/* Call this whenever a kernel has written to a state. */
void keep_text_of(CpuExecution *execution, int state);
/* Call this when the innermost loop has ended, and for each that is open at a failure. */
void end_rounds(CpuExecution *execution);
