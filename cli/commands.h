/* Each command returns the exit status. */
#pragma once

#include "cli/options.h"

int command_run(const Options *options);
int command_explain(const Options *options);
int command_compile(const Options *options);
int command_shell(const Options *options);
int command_doctor(const Options *options);
