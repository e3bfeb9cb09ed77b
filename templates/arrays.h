/* Reading an array of integers whose width is known only at run time. */
#pragma once

#include "templates/machine.h"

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
