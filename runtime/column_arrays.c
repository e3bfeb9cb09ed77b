/* Each loop here is written once, for any width, and inlined into one copy per
 * width. Conversions pass through 64 bits, so that six widths need twelve loops
 * rather than thirty. */

#include "runtime/column_arrays.h"

#include "support/arena.h"
#include "templates/primitives.h"

#include <string.h>

enum { STAGING_COUNT = 1024 };

SPECIALISED void load_as(MachineType type, int64_t *target, const void *source, int64_t count)
{
    for (int64_t index = 0; index < count; index++)
        target[index] = narrow_integer_at(type, source, index);
}

static void load(MachineType type, int64_t *target, const void *source, int64_t count)
{
    switch (type) {
    case MACHINE_I16: load_as(MACHINE_I16, target, source, count); break;
    case MACHINE_I24: load_as(MACHINE_I24, target, source, count); break;
    case MACHINE_I32: load_as(MACHINE_I32, target, source, count); break;
    case MACHINE_I128: load_as(MACHINE_I128, target, source, count); break;
    default: load_as(MACHINE_I8, target, source, count); break;
    }
}

/* An integer's low bytes come first. */
SPECIALISED void store_as(size_t size, char *target, const int64_t *source, int64_t count)
{
    for (int64_t index = 0; index < count; index++, target += size)
        memcpy(target, &source[index], size);
}

static void store(MachineType type, void *target, const int64_t *source, int64_t count)
{
    switch (type) {
    case MACHINE_I16: store_as(2, target, source, count); break;
    case MACHINE_I24: store_as(3, target, source, count); break;
    case MACHINE_I32: store_as(4, target, source, count); break;
    case MACHINE_I128:
        for (int64_t index = 0; index < count; index++)
            ((Int128 *)target)[index] = source[index];
        break;
    default: store_as(1, target, source, count); break;
    }
}

void convert_integers(MachineType target_type, void *target, MachineType source_type,
                      const void *source, int64_t count)
{
    size_t size = machine_size(target_type);
    if (target_type == source_type) {
        memcpy(target, source, size * (size_t)count);
    } else if (target_type == MACHINE_I64) {
        load(source_type, target, source, count);
    } else if (source_type == MACHINE_I64) {
        store(target_type, target, source, count);
    } else {
        int64_t staging[STAGING_COUNT];
        for (int64_t begin = 0; begin < count; begin += STAGING_COUNT) {
            int64_t length = MIN(count - begin, STAGING_COUNT);
            load(source_type, staging, element_at(source_type, source, begin), length);
            store(target_type, (char *)target + size * (size_t)begin, staging, length);
        }
    }
}

SPECIALISED Range bound_as(MachineType type, const void *array, const uint8_t *validity,
                           int64_t count)
{
    int64_t minimum = INT64_MAX, maximum = INT64_MIN;
    for (int64_t index = 0; index < count; index++) {
        if (validity && !validity[index])
            continue;
        int64_t value = narrow_integer_at(type, array, index);
        minimum = MIN(minimum, value);
        maximum = MAX(maximum, value);
    }
    return minimum <= maximum ? (Range){minimum, maximum} : EMPTY_RANGE;
}

static Range bound_wide(const Int128 *array, const uint8_t *validity, int64_t count)
{
    Range range = EMPTY_RANGE;
    for (int64_t index = 0; index < count; index++)
        if (!validity || validity[index])
            range = (Range){MIN(range.minimum, array[index]), MAX(range.maximum, array[index])};
    return range;
}

Range bound_integers(MachineType type, const void *array, const uint8_t *validity, int64_t count)
{
    if (type == MACHINE_I128)
        return bound_wide(array, validity, count);
    if (type == MACHINE_I64 && !validity)
        return bound_as(MACHINE_I64, array, NULL, count);
    if (type == MACHINE_I32 && !validity)
        return bound_as(MACHINE_I32, array, NULL, count);
    return bound_as(type, array, validity, count);
}

size_t external_size(Type type)
{
    return machine_size(type_machine(type)) / (type_is_unsigned(type) ? 2 : 1);
}

/* Extends with zeros, or truncates: an integer's low bytes come first. */
static void resize_values(char *target, size_t target_size, const char *source, size_t source_size,
                          int64_t count)
{
    if (count > 0 && target_size == source_size) {
        memcpy(target, source, (size_t)count * source_size);
        return;
    }
    for (size_t index = 0; index < (size_t)count; index++) {
        Uint128 value = 0;
        memcpy(&value, source + index * source_size, source_size);
        memcpy(target + index * target_size, &value, target_size);
    }
}

void import_values(Type type, void *target, const void *source, int64_t count)
{
    resize_values(target, machine_size(type_machine(type)), source, external_size(type), count);
}

SPECIALISED void zero_nulls_as(size_t size, char *values, const uint8_t *validity, int64_t count)
{
    for (int64_t index = 0; index < count; index++, values += size) {
        Uint128 value = 0;
        memcpy(&value, values, size);
        value &= -(Uint128)(validity[index] != 0);
        memcpy(values, &value, size);
    }
}

void export_values(Type type, void *target, const void *source, const uint8_t *validity,
                   int64_t count)
{
    size_t size = external_size(type);
    resize_values(target, size, source, machine_size(type_machine(type)), count);
    if (!validity)
        return;
    switch (size) {
    case 1: zero_nulls_as(1, target, validity, count); break;
    case 2: zero_nulls_as(2, target, validity, count); break;
    case 4: zero_nulls_as(4, target, validity, count); break;
    case 8: zero_nulls_as(8, target, validity, count); break;
    default: zero_nulls_as(16, target, validity, count); break;
    }
}
