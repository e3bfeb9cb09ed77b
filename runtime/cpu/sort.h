/* Sorts rows by integer and text keys. NULLs and floats have been made into
 * integers by the time that they get here. */
#pragma once

#include "runtime/sort_keys.h"

/* Returns the numbers of the first `wanted` of `rows` rows, in order, in a
 * block of the pool. Ties keep their order. Returns null on failure. */
int32_t *sort_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, Error *error);
