/* Statements that do nothing but load files into a table. */
#pragma once

#include "engine/job.h"

/* Binds a statement and executes it, as `statement_execute` does. */
int64_t bind_and_execute(Job *job, const AstStatement *statement);
