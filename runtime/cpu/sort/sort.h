/* Sorts rows by integer and text keys. NULLs and floats have been made into
 * integers by the time that they get here. */
#pragma once

#include "runtime/sort_keys.h"
#include "support/focus.h"

/* Returns the numbers of the first `wanted` of `rows` rows, in order, in a
 * block of the pool. Ties keep their order. Returns null on failure. */
int32_t *sort_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, Error *error);
int32_t *sort_rows_in_focus(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                            Focus focus, const Resources *resources, Error *error);
/* The same, into `order`, without a shortcut for few rows. Fails for want of memory, or on
 * being cancelled. */
bool sort_all_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, int32_t *order);

/* Copies the elements that `rows` name. The target may lie in the source, before those. */
void gather_elements(void *target, Array source, const int32_t *rows, int32_t count);
