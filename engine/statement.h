/* Carries out bound statements. */
#pragma once

#include "engine/job.h"

/* Leaves a SELECT's rows in `job->result`. Returns the number of rows that the statement
 * stored, changed or removed. */
int64_t statement_execute(Job *job, const Statement *statement);
