/* Every template as one LLVM bitcode module, built for the baseline CPU of a
 * Linux target. The bytes are aligned as LLVM's reader requires. To use these,
 * link tqp_template_bitcode. */
#pragma once

#include "templates/machine.h"

Text template_bitcode_x86_64(void);
Text template_bitcode_aarch64(void);
