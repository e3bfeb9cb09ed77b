/* Results that own their memory, and so outlive their query and their connection. */
#pragma once

#include "include/tqp_runtime.h"
#include "runtime/resources.h"

/* Makes a result of a batch, with which it may share arrays. */
bool result_capture(const Batch *batch, const Resources *resources, tqp_result **out, Error *error);
/* Copies the zone in which the result shows its instants. That is UTC at first. */
bool result_set_zone(tqp_result *result, Text zone, Error *error);
/* Copies `timing` into the result. Its texts may be null. The statement has happened by now, so
 * a lack of memory only leaves them empty. */
void result_set_timing(tqp_result *result, const tqp_timing *timing);
/* For a result without columns. */
void result_set_row_count(tqp_result *result, int64_t rows);
