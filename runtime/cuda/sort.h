/* The radix sort, for those who make their own items. */
#pragma once

#include "runtime/cuda/device.h"
#include "templates/cuda/sort.h"

/* Sorts stably by the bits from `low_bit` up, of which only `bits` may be set. The
 * items are a block of the pool, which may be exchanged for another. */
void gpu_sort_items(Device *device, Items *items, int low_bit, int bits);
