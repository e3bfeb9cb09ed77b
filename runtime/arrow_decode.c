/* Arrow only recommends that buffers be aligned, so every load here is a memcpy. */

#include "runtime/arrow_decode.h"

#include "templates/interval.h"

#include <math.h>
#include <string.h>

enum { INLINE_VIEW_BYTES = 12 };

typedef struct {
    int32_t length;
    char prefix[4]; /* a short text starts here, and runs on over the next fields */
    int32_t buffer, offset;
} View;

bool arrow_has_buffers(const struct ArrowArray *array, ArrowFormat format)
{
    if (format.layout == LAYOUT_NULL || array->length == 0)
        return true;
    bool has_third = format.layout == LAYOUT_OFFSETS || format.layout == LAYOUT_VIEWS;
    return array->offset >= 0 && array->n_buffers >= 2 + has_third &&
           (array->buffers[1] || (format.layout == LAYOUT_FIXED && format.width == 0));
}

static bool bit_at(const void *bitmap, int64_t position)
{
    return ((const uint8_t *)bitmap)[position >> 3] >> (position & 7) & 1;
}

static inline int64_t load_signed(const char *bytes, int width)
{
    uint64_t value = 0;
    memcpy(&value, bytes, (size_t)width);
    return (int64_t)(value << (64 - 8 * width)) >> (64 - 8 * width);
}

static const char *first_element(const Selection *selection, int width)
{
    return (const char *)selection->array->buffers[1] + selection->array->offset * width;
}

static inline void gather_as(int width, const Selection *selection, int64_t *values)
{
    const char *first = first_element(selection, width);
    for (int index = 0; index < selection->count; index++)
        values[index] = load_signed(first + selection->positions[index] * width, width);
}

static void gather_narrow(ArrowFormat format, const Selection *selection, int64_t *values)
{
    switch (format.width) {
    case 1: gather_as(1, selection, values); break;
    case 2: gather_as(2, selection, values); break;
    case 4: gather_as(4, selection, values); break;
    default: gather_as(8, selection, values); return;
    }
    if (format.layout == LAYOUT_UNSIGNED)
        for (int index = 0; index < selection->count; index++)
            values[index] &= (INT64_C(1) << 8 * format.width) - 1;
}

/* Reads a decimal of 128 or 256 bits. */
static inline Int128 load_wide(const char *bytes, int width)
{
    Int128 low, high;
    memcpy(&low, bytes, sizeof low);
    if (width == sizeof low)
        return low;
    memcpy(&high, bytes + sizeof low, sizeof high);
    return high == low >> 127 ? low : FAILED_I128;
}

static MachineType decode_wide(ArrowFormat format, const Selection *selection, PieceValues *values)
{
    const char *first = first_element(selection, format.width);
    MachineType type = type_machine(format.type);
    for (int index = 0; index < selection->count; index++) {
        Int128 value = load_wide(first + selection->positions[index] * format.width, format.width);
        if (type == MACHINE_I128)
            values->wide[index] = value;
        else
            values->narrow[index] = value == (int64_t)value ? (int64_t)value : FAILED_I64;
    }
    return type;
}

/* A point in time falls in the unit that began before it. A duration rounds toward zero. */
static int64_t convert_unit(ArrowFormat format, int64_t value)
{
    if (format.multiplier)
        return __builtin_mul_overflow(value, format.multiplier, &value) ? FAILED_I64 : value;
    bool round_down = format.type.kind != TYPE_INTERVAL && value % format.divisor < 0;
    return value / format.divisor - round_down;
}

static Int128 widen(ArrowFormat format, int64_t value)
{
    if (format.type.kind == TYPE_INTERVAL)
        return interval_pack(0, 0, value);
    return format.layout == LAYOUT_UNSIGNED ? (Int128)(uint64_t)value : value;
}

static MachineType decode_integers(ArrowFormat format, const Selection *selection,
                                   PieceValues *values)
{
    if (format.width > 8)
        return decode_wide(format, selection, values);
    gather_narrow(format, selection, values->narrow);
    if (format.multiplier || format.divisor)
        for (int index = 0; index < selection->count; index++)
            values->narrow[index] = convert_unit(format, values->narrow[index]);
    if (type_machine(format.type) != MACHINE_I128)
        return MACHINE_I64;
    /* Backward, so that no value is overwritten before it is read. */
    for (int index = selection->count - 1; index >= 0; index--)
        values->wide[index] = widen(format, values->narrow[index]);
    return MACHINE_I128;
}

static float half_to_float(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else if (exponent < 31)
        magnitude = ldexpf((float)(1024 + fraction), exponent - 25);
    return half >> 15 ? -magnitude : magnitude;
}

static void decode_floats(int width, const Selection *selection, PieceValues *values)
{
    const char *first = first_element(selection, width);
    for (int index = 0; index < selection->count; index++) {
        const char *element = first + selection->positions[index] * width;
        if (width == sizeof(double))
            memcpy(&values->doubles[index], element, sizeof(double));
        else if (width == sizeof(float))
            memcpy(&values->floats[index], element, sizeof(float));
        else
            values->floats[index] = half_to_float((uint16_t)load_signed(element, 2));
    }
}

static void decode_intervals(const Selection *selection, Int128 *values)
{
    const char *first = first_element(selection, sizeof(MonthDayNano));
    for (int index = 0; index < selection->count; index++) {
        MonthDayNano interval;
        memcpy(&interval, first + selection->positions[index] * (int)sizeof interval,
               sizeof interval);
        values[index] = interval_pack(interval.months, interval.days, interval.nanoseconds / 1000);
    }
}

static inline void decode_offsets(int width, const Selection *selection, Text *texts)
{
    const char *first = first_element(selection, width);
    const char *bytes = selection->array->buffers[2];
    int64_t size = bytes ? load_signed(first + selection->array->length * width, width) : 0;
    for (int index = 0; index < selection->count; index++) {
        const char *offset = first + selection->positions[index] * width;
        int64_t begin = load_signed(offset, width), end = load_signed(offset + width, width);
        if (0 <= begin && begin < end && end <= size)
            texts[index] = (Text){bytes + begin, end - begin};
        else
            texts[index] = (Text){"", begin == end ? 0 : -1};
    }
}

/* The buffers are validity, views, any number with bytes, and the sizes of those. */
static Text decode_view(const struct ArrowArray *array, const char *element)
{
    View view;
    memcpy(&view, element, sizeof view);
    if (view.length <= INLINE_VIEW_BYTES)
        return (Text){element + offsetof(View, prefix), view.length};
    const char *sizes = array->buffers[array->n_buffers - 1];
    if (view.buffer < 0 || view.buffer >= array->n_buffers - 3 || view.offset < 0 ||
        (int64_t)view.offset + view.length > load_signed(sizes + 8 * (int64_t)view.buffer, 8))
        return (Text){"", -1};
    return (Text){(const char *)array->buffers[2 + view.buffer] + view.offset, view.length};
}

static void decode_fixed(int width, const Selection *selection, Text *texts)
{
    const char *first = width > 0 ? first_element(selection, width) : "";
    for (int index = 0; index < selection->count; index++)
        texts[index] = (Text){first + selection->positions[index] * width, width};
}

static void decode_texts(ArrowFormat format, const Selection *selection, Text *texts)
{
    if (format.layout == LAYOUT_VIEWS) {
        const char *first = first_element(selection, format.width);
        for (int index = 0; index < selection->count; index++)
            texts[index] =
                decode_view(selection->array, first + selection->positions[index] * format.width);
    } else if (format.width == 4) {
        decode_offsets(4, selection, texts);
    } else {
        decode_offsets(8, selection, texts);
    }
}

MachineType arrow_decode(ArrowFormat format, Selection *selection, PieceValues *values)
{
    const struct ArrowArray *array = selection->array;
    if (format.layout == LAYOUT_NULL || array->length == 0) {
        memset(selection->validity, 0, sizeof selection->validity);
        memset(values, 0, sizeof *values);
        return type_machine(format.type);
    }
    if (array->null_count != 0 && array->buffers[0])
        for (int index = 0; index < selection->count; index++)
            selection->validity[index] &=
                bit_at(array->buffers[0], array->offset + selection->positions[index]);

    switch (format.layout) {
    case LAYOUT_BITS:
        for (int index = 0; index < selection->count; index++)
            values->narrow[index] =
                bit_at(array->buffers[1], array->offset + selection->positions[index]);
        return MACHINE_I64;
    case LAYOUT_SIGNED:
    case LAYOUT_UNSIGNED: return decode_integers(format, selection, values);
    case LAYOUT_FLOAT: decode_floats(format.width, selection, values); break;
    case LAYOUT_MONTH_DAY_NANO: decode_intervals(selection, values->wide); break;
    case LAYOUT_FIXED: decode_fixed(format.width, selection, values->texts); break;
    default: decode_texts(format, selection, values->texts); break;
    }
    return type_machine(format.type);
}
