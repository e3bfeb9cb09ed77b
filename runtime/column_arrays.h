/* Arrays of integers of any width, and their ranges. */
#pragma once

#include "support/type.h"

/* What `range_union` leaves any range unchanged by. */
#define EMPTY_RANGE ((Range){INT128_MAX, INT128_MIN})

static inline bool range_is_empty(Range range)
{
    return range.minimum > range.maximum;
}

static inline Range range_or_zero(Range range)
{
    return range_is_empty(range) ? (Range){0, 0} : range;
}

static inline Uint128 range_span(Range range)
{
    return (Uint128)range.maximum - (Uint128)range.minimum;
}

/* `machine_get` for hot loops: the low 64 bits of an integer. Where the type is
 * a constant, this is one load. */
static inline int64_t narrow_integer_at(MachineType type, const void *array, int64_t index)
{
    switch (type) {
    case MACHINE_I16: return ((const int16_t *)array)[index];
    case MACHINE_I24: {
        const uint8_t *bytes = (const uint8_t *)array + 3 * index;
        return (int64_t)(int8_t)bytes[2] * 65536 + (bytes[1] << 8 | bytes[0]);
    }
    case MACHINE_I32: return ((const int32_t *)array)[index];
    case MACHINE_I64: return ((const int64_t *)array)[index];
    case MACHINE_I128: return (int64_t)((const Int128 *)array)[index];
    default: return ((const int8_t *)array)[index];
    }
}

static inline Int128 integer_at(MachineType type, const void *array, int64_t index)
{
    return type == MACHINE_I128 ? ((const Int128 *)array)[index]
                                : narrow_integer_at(type, array, index);
}

static inline const void *element_at(MachineType type, const void *array, int64_t index)
{
    return (const char *)array + (size_t)index * machine_size(type);
}

/* Sign-extends or truncates each integer. */
void convert_integers(MachineType target_type, void *target, MachineType source_type,
                      const void *source, int64_t count);
/* Bounds the integers that `validity`, which may be null, does not mark as NULL. */
Range bound_integers(MachineType type, const void *array, const uint8_t *validity, int64_t count);
