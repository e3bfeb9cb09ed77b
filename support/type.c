#include "support/type.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    MachineType machine;
} types[TYPE_KIND_COUNT] = {
    [TYPE_NULL] = {"NULL", MACHINE_I32},
    [TYPE_BOOLEAN] = {"BOOLEAN", MACHINE_I1},
    [TYPE_TINYINT] = {"TINYINT", MACHINE_I8},
    [TYPE_UTINYINT] = {"UTINYINT", MACHINE_I16},
    [TYPE_SMALLINT] = {"SMALLINT", MACHINE_I16},
    [TYPE_USMALLINT] = {"USMALLINT", MACHINE_I32},
    [TYPE_INTEGER] = {"INTEGER", MACHINE_I32},
    [TYPE_UINTEGER] = {"UINTEGER", MACHINE_I64},
    [TYPE_BIGINT] = {"BIGINT", MACHINE_I64},
    [TYPE_UBIGINT] = {"UBIGINT", MACHINE_I128},
    [TYPE_HUGEINT] = {"HUGEINT", MACHINE_I128},
    [TYPE_DECIMAL] = {"DECIMAL", MACHINE_I128},
    [TYPE_FLOAT] = {"FLOAT", MACHINE_F32},
    [TYPE_DOUBLE] = {"DOUBLE", MACHINE_F64},
    [TYPE_DATE] = {"DATE", MACHINE_I32},
    [TYPE_TIMESTAMP] = {"TIMESTAMP", MACHINE_I64},
    [TYPE_TIMESTAMPTZ] = {"TIMESTAMP WITH TIME ZONE", MACHINE_I64},
    [TYPE_TIME] = {"TIME", MACHINE_I64},
    [TYPE_INTERVAL] = {"INTERVAL", MACHINE_I128},
    [TYPE_BLOB] = {"BLOB", MACHINE_TEXT},
    [TYPE_VECTOR] = {"DOUBLE[]", MACHINE_TEXT},
    [TYPE_MATRIX] = {"DOUBLE[][]", MACHINE_TEXT},
    [TYPE_TEXT] = {"VARCHAR", MACHINE_TEXT},
};

static const struct {
    const char *name;
    size_t size;
} machines[MACHINE_TYPE_COUNT] = {
    [MACHINE_VOID] = {"void", 0},
    [MACHINE_I1] = {"i1", 1},
    [MACHINE_I8] = {"i8", 1},
    [MACHINE_I16] = {"i16", 2},
    [MACHINE_I24] = {"i24", 3},
    [MACHINE_I32] = {"i32", 4},
    [MACHINE_I64] = {"i64", 8},
    [MACHINE_I128] = {"i128", 16},
    [MACHINE_F32] = {"f32", 4},
    [MACHINE_F64] = {"f64", 8},
    [MACHINE_TEXT] = {"text", sizeof(Text)},
};

Type type_decimal(int precision, int scale)
{
    assert(0 <= scale && scale <= precision && precision <= DECIMAL_DIGIT_LIMIT);
    return (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
}

bool type_equal(Type left, Type right)
{
    return left.kind == right.kind && left.precision == right.precision &&
           left.scale == right.scale;
}

bool type_is_integer(Type type)
{
    return type.kind >= TYPE_TINYINT && type.kind <= TYPE_HUGEINT;
}

bool type_is_unsigned(Type type)
{
    return type.kind == TYPE_UTINYINT || type.kind == TYPE_USMALLINT ||
           type.kind == TYPE_UINTEGER || type.kind == TYPE_UBIGINT;
}

bool type_is_exact(Type type)
{
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

bool type_is_float(Type type)
{
    return type.kind == TYPE_FLOAT || type.kind == TYPE_DOUBLE;
}

bool type_is_bytes(Type type)
{
    return type.kind >= TYPE_BLOB;
}

bool type_is_array(Type type)
{
    return type.kind == TYPE_VECTOR || type.kind == TYPE_MATRIX;
}

bool type_can_be_graded(Type type)
{
    return type.kind >= TYPE_BOOLEAN && type.kind <= TYPE_TIME;
}

bool type_is_moment(Type type)
{
    return type.kind >= TYPE_DATE && type.kind <= TYPE_TIMESTAMPTZ;
}

TypeName type_name(Type type)
{
    TypeName name;
    if (type.kind == TYPE_DECIMAL)
        snprintf(name.text, sizeof name.text, "DECIMAL(%d,%d)", type.precision, type.scale);
    else
        snprintf(name.text, sizeof name.text, "%s", types[type.kind].name);
    return name;
}

MachineType type_machine(Type type)
{
    if (type.kind == TYPE_DECIMAL && type.precision <= 18)
        return MACHINE_I64;
    return types[type.kind].machine;
}

Range type_range(Type type)
{
    switch (type.kind) {
    case TYPE_UTINYINT: return (Range){0, UINT8_MAX};
    case TYPE_USMALLINT: return (Range){0, UINT16_MAX};
    case TYPE_UINTEGER: return (Range){0, UINT32_MAX};
    case TYPE_UBIGINT: return (Range){0, UINT64_MAX};
    case TYPE_DECIMAL:
        return (Range){1 - power_of_ten(type.precision), power_of_ten(type.precision) - 1};
    case TYPE_DATE: return (Range){-DATE_LIMIT, DATE_LIMIT};
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return (Range){-TIMESTAMP_LIMIT, TIMESTAMP_LIMIT};
    case TYPE_TIME: return (Range){0, MICROSECONDS_PER_DAY};
    case TYPE_INTERVAL: return (Range){FAILED_I128 + 1, INT128_MAX};
    default: return machine_range(type_machine(type));
    }
}

const char *machine_name(MachineType type)
{
    return machines[type].name;
}

size_t machine_size(MachineType type)
{
    return machines[type].size;
}

bool machine_is_integer(MachineType type)
{
    return type >= MACHINE_I1 && type <= MACHINE_I128;
}

bool machine_is_float(MachineType type)
{
    return type == MACHINE_F32 || type == MACHINE_F64;
}

Range machine_range(MachineType type)
{
    assert(machine_is_integer(type));
    if (type == MACHINE_I1)
        return (Range){0, 1};
    Int128 maximum = INT128_MAX >> (128 - 8 * machine_size(type));
    return (Range){-maximum - 1, maximum};
}

MachineType machine_holding(Range range)
{
    MachineType type = MACHINE_I8;
    while (type == MACHINE_I24 || !range_contains(machine_range(type), range))
        type++;
    return type;
}

/* Every supported target is little-endian: an integer's low bytes come first. A copy whose size is
 * not known is a call, and so the usual sizes are spelled out. */
static uint64_t small_word(const char *bytes, size_t size)
{
    uint64_t word = 0;
    uint32_t half;
    switch (size) {
    case 1: return (uint8_t)*bytes;
    case 4: memcpy(&half, bytes, 4); return half;
    case 8: memcpy(&word, bytes, 8); return word;
    default: memcpy(&word, bytes, size); return word;
    }
}

Scalar machine_get(MachineType type, const void *array, int64_t index)
{
    size_t size = machine_size(type);
    const char *bytes = (const char *)array + index * (int64_t)size;
    Scalar value = {0};
    if (size == sizeof value) {
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    uint64_t word = small_word(bytes, size);
    size_t spare_bits = (64 - 8 * size) % 64;
    value.integer = word;
    if (type == MACHINE_F32) {
        float narrow;
        memcpy(&narrow, &word, sizeof narrow);
        value.real = narrow;
    } else if (machine_is_integer(type)) {
        value.integer = (int64_t)(word << spare_bits) >> spare_bits;
    }
    return value;
}

void machine_set(MachineType type, void *array, int64_t index, Scalar value)
{
    size_t size = machine_size(type);
    if (type == MACHINE_F32) {
        float narrow = (float)value.real;
        memcpy(&value, &narrow, sizeof narrow);
    }
    memcpy((char *)array + index * (int64_t)size, &value, size);
}

bool range_contains(Range outer, Range inner)
{
    return outer.minimum <= inner.minimum && inner.maximum <= outer.maximum;
}

Range range_union(Range left, Range right)
{
    return (Range){left.minimum < right.minimum ? left.minimum : right.minimum,
                   left.maximum > right.maximum ? left.maximum : right.maximum};
}

Int128 power_of_ten(int exponent)
{
    assert(0 <= exponent && exponent <= DECIMAL_DIGIT_LIMIT);
    Int128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

bool scalar_identical(MachineType type, Scalar left, Scalar right)
{
    if (type == MACHINE_TEXT)
        return left.text.length == right.text.length &&
               (left.text.bytes == right.text.bytes ||
                memcmp(left.text.bytes, right.text.bytes, (size_t)left.text.length) == 0);
    if (machine_is_float(type))
        return (uint64_t)left.integer == (uint64_t)right.integer;
    return left.integer == right.integer;
}
