#pragma once

#include "cli/options.h"

/* Writes a rule, as make and ninja read it, that the output depends on every input
 * file and folder. Returns an exit status. */
int write_depfile(const Options *options);
