/* Whatever its layout, a row comes down to lines of elements that lie at even steps in the
 * innermost array. No offset is trusted, and no buffer need be aligned. */

#include "runtime/arrow/lists.h"

#include "runtime/table/column_vectors.h"
#include "runtime/vectorised.h"
#include "templates/small_floats.h"

#include <float.h>
#include <string.h>

static const char null_inside[] = "a list with a NULL in it";
static const char out_of_bounds[] = "a list that lies outside its buffer";

/* Elements */

/* Clears `exact` if the number needs more bits than a double has. */
SPECIALISED double number_at(Layout layout, size_t width, const char *bytes, bool *exact)
{
    if (layout == LAYOUT_FLOAT && width == sizeof(double)) {
        double value;
        memcpy(&value, bytes, sizeof value);
        return canonical(value);
    }
    if (layout == LAYOUT_FLOAT && width == sizeof(float)) {
        float value;
        memcpy(&value, bytes, sizeof value);
        return canonical(value);
    }
    if (width == 1)
        return layout == LAYOUT_SIGNED ? (int8_t)*bytes : (uint8_t)*bytes;
    uint64_t word = 0;
    memcpy(&word, bytes, width);
    if (layout == LAYOUT_FLOAT || layout == LAYOUT_BRAIN_FLOAT)
        return canonical(small_float_value((uint16_t)word, layout == LAYOUT_BRAIN_FLOAT));
    int64_t value = (int64_t)(word << (64 - 8 * width)) >> (64 - 8 * width);
    uint64_t magnitude = layout == LAYOUT_SIGNED && value < 0 ? -(uint64_t)value : word;
    if (magnitude >> DBL_MANT_DIG && magnitude >> bits_trailing_zeros(magnitude) >> DBL_MANT_DIG)
        *exact = false;
    return layout == LAYOUT_SIGNED ? (double)value : (double)word;
}

typedef struct {
    const char *first;
    int64_t stride, count;
} Numbers;

/* Returns whether all are exact. Neighbours get a loop of their own, which is vectorised. */
SPECIALISED bool convert_as(Layout layout, size_t width, Numbers numbers, double *restrict elements)
{
    bool exact = true;
    if (numbers.stride == (int64_t)width)
        for (size_t index = 0; index < (size_t)numbers.count; index++)
            elements[index] = number_at(layout, width, numbers.first + index * width, &exact);
    else
        for (int64_t index = 0; index < numbers.count; index++)
            elements[index] =
                number_at(layout, width, numbers.first + index * numbers.stride, &exact);
    return exact;
}

SPECIALISED bool convert_layout(Layout layout, int width, Numbers numbers, double *elements)
{
    switch (width) {
    case 2: return convert_as(layout, 2, numbers, elements);
    case 4: return convert_as(layout, 4, numbers, elements);
    case 8: return convert_as(layout, 8, numbers, elements);
    default: return convert_as(layout, 1, numbers, elements);
    }
}

SPECIALISED void convert_loop(const ArrowFormat *format, const Numbers *numbers, double *elements,
                              bool *exact)
{
    int width = format->width;
    switch (format->layout) {
    case LAYOUT_SIGNED: *exact = convert_layout(LAYOUT_SIGNED, width, *numbers, elements); break;
    case LAYOUT_FLOAT: *exact = convert_layout(LAYOUT_FLOAT, width, *numbers, elements); break;
    case LAYOUT_BRAIN_FLOAT: *exact = convert_as(LAYOUT_BRAIN_FLOAT, 2, *numbers, elements); break;
    default: *exact = convert_layout(LAYOUT_UNSIGNED, width, *numbers, elements); break;
    }
}

VECTORISED(convert, (format, numbers, elements, exact), const ArrowFormat *format,
           const Numbers *numbers, double *elements, bool *exact)

/* Lists */

typedef struct {
    ArrowLists lists;
    bool is_matrix;
    int64_t stride;
    /* The column's own, and then the child of each level of lists. */
    const struct ArrowArray *arrays[LIST_DEPTH_LIMIT + 1];
} Source;

/* Some places in an array. In a strided one they are counted in bytes. */
typedef struct {
    int64_t first, count;
} Run;

static bool may_have_nulls(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->buffers[0];
}

static bool is_null(const struct ArrowArray *array, int64_t place)
{
    return may_have_nulls(array) && !arrow_bit_at(array->buffers[0], array->offset + place);
}

static int64_t offset_at(const void *offsets, int width, int64_t index)
{
    const char *bytes = (const char *)offsets + index * width;
    int32_t narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    return width == sizeof narrow ? narrow : (int64_t)bytes_word(bytes);
}

/* The list at a place in a level's array. Its count is negative if it lies outside the child. */
SPECIALISED Run list_at(const Source *source, int level, int64_t place)
{
    const struct ArrowArray *array = source->arrays[level];
    ListFormat format = source->lists.levels[level];
    int64_t index = array->offset + place, length = source->arrays[level + 1]->length;
    int64_t first, count = format.width;
    bool overflows = false;
    if (format.layout == LAYOUT_FIXED) {
        overflows = __builtin_mul_overflow(index, count, &first);
    } else {
        first = offset_at(array->buffers[1], format.width, index);
        if (format.layout == LAYOUT_VIEWS)
            count = offset_at(array->buffers[2], format.width, index);
        else
            overflows = __builtin_sub_overflow(
                offset_at(array->buffers[1], format.width, index + 1), first, &count);
    }
    bool is_inside =
        !overflows && first >= 0 && first <= length && count >= 0 && count <= length - first;
    return is_inside ? (Run){first, count} : (Run){0, -1};
}

static Measure measure_lines(const Source *source, Run lines)
{
    Measure measure = {.lines = lines.count};
    for (int64_t line = 0; line < lines.count; line++) {
        if (is_null(source->arrays[1], lines.first + line))
            return (Measure){.fault = null_inside};
        int64_t count = list_at(source, 1, lines.first + line).count;
        if (count < 0)
            return (Measure){.fault = out_of_bounds};
        if (line > 0 && count != measure.columns)
            return (Measure){.fault = "a matrix whose rows differ in length"};
        measure.columns = count;
    }
    return measure;
}

static Measure measure_row(const void *context, int64_t row)
{
    const Source *source = context;
    const ArrowLists *lists = &source->lists;
    if (is_null(source->arrays[0], row))
        return (Measure){.is_null = true};
    Run list = lists->depth > 0 ? list_at(source, 0, row) : (Run){0};
    if (list.count < 0)
        return (Measure){.fault = out_of_bounds};
    if (lists->is_tensor)
        return (Measure){.lines = source->is_matrix ? lists->sizes[0] : 1,
                         .columns = lists->sizes[source->is_matrix]};
    return source->is_matrix ? measure_lines(source, list)
                             : (Measure){.lines = 1, .columns = list.count};
}

static const char *read_line(const Source *source, Run line, int64_t step, StoredDouble *elements)
{
    const ArrowLists *lists = &source->lists;
    const struct ArrowArray *array = source->arrays[lists->depth];
    const char *values = array->buffers[1];
    for (int64_t index = 0; lists->depth > 0 && may_have_nulls(array) && index < line.count;
         index++)
        if (is_null(array, line.first + index * step))
            return null_inside;
    if (lists->elements.layout == LAYOUT_BITS) {
        for (int64_t index = 0; index < line.count; index++)
            elements[index] = arrow_bit_at(values, array->offset + line.first + index * step);
        return NULL;
    }
    int width = lists->elements.width;
    Numbers numbers = lists->depth > 0 ? (Numbers){values + (array->offset + line.first) * width,
                                                   step * width, line.count}
                                       : (Numbers){values + line.first, step, line.count};
    bool exact;
    convert(&lists->elements, &numbers, (double *)elements, &exact);
    return exact ? NULL : "an integer that no DOUBLE holds exactly";
}

static const char *read_row(const void *context, int64_t row, Measure measure,
                            StoredDouble *elements)
{
    const Source *source = context;
    const ArrowLists *lists = &source->lists;
    int64_t first = lists->depth > 0 ? list_at(source, 0, row).first
                                     : (source->arrays[0]->offset + row) * source->stride;
    /* Lines that are neither views nor a tensor's follow one another. */
    if (lists->depth == 2 && !lists->is_tensor && lists->levels[1].layout != LAYOUT_VIEWS)
        return read_line(source,
                         (Run){list_at(source, 1, first).first, measure.lines * measure.columns}, 1,
                         elements);
    const char *fault = NULL;
    for (int64_t line = 0; line < measure.lines && !fault; line++) {
        Run run = lists->depth == 2 ? list_at(source, 1, first + line)
                                    : (Run){first + line * lists->steps[0], measure.columns};
        fault = read_line(source, run, lists->is_tensor ? lists->steps[source->is_matrix] : 1,
                          elements + line * measure.columns);
    }
    return fault;
}

bool column_append_lists(Column *column, ArrowField field, const struct ArrowArray *array,
                         int64_t begin, int64_t rows, Error *error)
{
    Source source = {field.lists, field.values.type.kind == TYPE_MATRIX, field.stride, {array}};
    for (int level = 0; level < field.lists.depth; level++)
        source.arrays[level + 1] = source.arrays[level]->children[0];
    return column_append_arrays(column, (ArraySource){measure_row, read_row, &source}, begin, rows,
                                error);
}
