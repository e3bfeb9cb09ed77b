/* An interval is one Int128: months in the low 32 bits, then days, then 64
 * bits of microseconds. The microseconds are never INT64_MIN, so no interval
 * equals FAILED_I128. */
#pragma once

#include "templates/machine.h"

static inline Int128 interval_pack(int32_t months, int32_t days, int64_t microseconds)
{
    return (Int128)((Uint128)(uint64_t)microseconds << 64 | (Uint128)(uint32_t)days << 32 |
                    (uint32_t)months);
}

static inline int32_t interval_months(Int128 interval)
{
    return (int32_t)interval;
}

static inline int32_t interval_days(Int128 interval)
{
    return (int32_t)(interval >> 32);
}

static inline int64_t interval_microseconds(Int128 interval)
{
    return (int64_t)(interval >> 64);
}
