/* Puts a module's work in order: when each kernel runs, and each state is sealed and released. */
#pragma once

#include "ir/pipeline.h"
#include "runtime/program.h"

typedef LIST(Step) StepList;

/* `numbers` gives each state's place in the program, by id. */
StepList schedule_steps(const Module *module, const int *numbers);
