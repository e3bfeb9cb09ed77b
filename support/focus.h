#pragma once

#include <stdint.h>

/* What an order need not sort, of the rows that tie on all keys but the last: this many percent of
 * them at either end. Those lie at their own end, in any order. */
typedef struct {
    uint8_t low_percent, high_percent;
} Focus;
