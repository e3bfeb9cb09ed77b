/* Making arrays, taking them apart, and checking their shapes. */

#include "templates/array.h"
#include "templates/hash.h"
#include "templates/printer.h"

int64_t tqp_array_rows(const Text *array)
{
    return array_view(*array).shape.rows;
}

int64_t tqp_array_columns(const Text *array)
{
    return array_view(*array).shape.columns;
}

double tqp_array_element(const Text *array, int64_t index)
{
    ArrayView view = array_view(*array);
    return index >= 0 && index < view.count ? view.elements[index] : 0;
}

static inline StoredDouble *allocate_sized(Text *result, TextHeap *heap, int64_t rows,
                                           int64_t columns)
{
    ArrayShape shape = rows > 0 ? matrix_shape(rows, columns) : vector_shape(columns);
    return array_allocate_if(rows >= 0 && rows <= INT32_MAX && columns >= 0 && columns <= INT32_MAX,
                             result, heap, shape);
}

void tqp_array_of(Text *result, TextHeap *heap, double first, double second, double third,
                  double fourth)
{
    StoredDouble *elements = array_allocate(result, heap, vector_shape(4));
    if (!elements)
        return;
    elements[0] = canonical(first);
    elements[1] = canonical(second);
    elements[2] = canonical(third);
    elements[3] = canonical(fourth);
}

void tqp_array_of_few(Text *result, TextHeap *heap, double first, double second, double third,
                      int64_t count)
{
    StoredDouble *elements = array_allocate(result, heap, vector_shape(clamp_between(count, 0, 3)));
    if (elements && count > 0)
        elements[0] = canonical(first);
    if (elements && count > 1)
        elements[1] = canonical(second);
    if (elements && count > 2)
        elements[2] = canonical(third);
}

void tqp_array_join(Text *result, TextHeap *heap, const Text *first, const Text *second,
                    const Text *third, const Text *fourth)
{
    ArrayView parts[] = {array_view(*first), array_view(*second), array_view(*third),
                         array_view(*fourth)};
    StoredDouble *elements = allocate_sized(
        result, heap, 0, parts[0].count + parts[1].count + parts[2].count + parts[3].count);
    for (int part = 0; elements && part < TABLE_LENGTH(parts); part++) {
        bytes_copy((char *)elements, (const char *)parts[part].elements, 8 * parts[part].count);
        elements += parts[part].count;
    }
}

WIDENED void tqp_array_part(Text *result, TextHeap *heap, const Text *array, int64_t first,
                            int64_t rows, int64_t columns)
{
    ArrayView whole = array_view(*array);
    StoredDouble *elements = allocate_sized(result, heap, rows, columns);
    int64_t count = array_view(*result).count;
    first = clamp_between(first, -count, whole.count);
    int64_t begin = first < 0 ? -first : 0, end = clamp_between(whole.count - first, begin, count);
    if (!elements)
        return;
    elements_fill(elements, begin, 0);
    for (int64_t index = begin; index < end; index++)
        elements[index] = whole.elements[first + index];
    elements_fill(elements + end, count - end, 0);
}

WIDENED void tqp_array_fill(Text *result, TextHeap *heap, double value, int64_t rows,
                            int64_t columns)
{
    StoredDouble *elements = allocate_sized(result, heap, rows, columns);
    elements_fill(elements, array_view(*result).count, canonical(value));
}

WIDENED void tqp_array_spot(Text *result, TextHeap *heap, double value, int64_t index, int64_t rows,
                            int64_t columns)
{
    StoredDouble *elements = allocate_sized(result, heap, rows, columns);
    int64_t count = array_view(*result).count;
    elements_fill(elements, count, 0);
    if (index >= 0 && index < count)
        elements[index] = canonical(value);
}

void tqp_array_random(Text *result, TextHeap *heap, int64_t seed, int64_t rows, int64_t columns)
{
    StoredDouble *elements = allocate_sized(result, heap, rows, columns);
    int64_t count = array_view(*result).count;
    uint64_t stream = hash_draw(0, (uint64_t)seed);
    for (int64_t index = 0; index < count; index++)
        elements[index] = (double)(hash_draw(stream, (uint64_t)index) >> 11) / 9007199254740992.0;
}

void tqp_array_transpose(Text *result, TextHeap *heap, const Text *array)
{
    enum { TILE = 8 };
    ArrayView view = array_view(*array);
    int64_t height = shape_height(view.shape), width = view.shape.columns;
    StoredDouble *elements =
        array_allocate_if(view.exists, result, heap, matrix_shape(width, height));
    for (int64_t top = 0; elements && top < height; top += TILE)
        for (int64_t column = 0; column < width; column++)
            for (int64_t row = top; row < top + TILE && row < height; row++)
                elements[column * height + row] = view.elements[row * width + column];
}

/* Each number is turned so that its bytes, in order, compare as it does. */
void tqp_array_sort_key(Text *result, TextHeap *heap, const Text *array)
{
    ArrayView view = array_view(*array);
    StoredWord *words = (StoredWord *)array_allocate_if(view.exists, result, heap, view.shape);
    if (!words)
        return;
    for (int64_t index = 0; index < view.count; index++) {
        uint64_t bits = double_to_bits(view.elements[index]);
        words[index] = bytes_reversed(bits >> 63 ? ~bits : bits | UINT64_C(1) << 63);
    }
    words[-1] = view.shape.rows > 0 ? bytes_reversed((uint64_t)view.shape.columns) : 0;
}

static inline void print_shape(Printer *printer, ArrayShape shape)
{
    print_word(printer, shape.rows > 0 ? "a " : "a vector of ");
    if (shape.rows > 0) {
        print_digits(printer, (uint64_t)shape.rows, 0);
        print_byte(printer, 'x');
    }
    print_digits(printer, (uint64_t)shape.columns, 0);
    print_word(printer, shape.rows > 0 ? " matrix" : "");
}

static inline void name_shapes_if(bool differ, Text *result, TextHeap *heap, ArrayShape left,
                                  ArrayShape right)
{
    *result = no_array();
    if (!differ)
        return;
    Printer printer;
    printer.length = 0;
    print_shape(&printer, left);
    print_word(&printer, " and ");
    print_shape(&printer, right);
    printer_finish(&printer, result, heap);
}

void tqp_array_mismatch(Text *result, TextHeap *heap, const Text *left, const Text *right)
{
    ArrayView first = array_view(*left), second = array_view(*right);
    name_shapes_if(first.exists && second.exists && !shapes_equal(first.shape, second.shape),
                   result, heap, first.shape, second.shape);
}

void tqp_array_factor_mismatch(Text *result, TextHeap *heap, const Text *left, const Text *right)
{
    ArrayView first = array_view(*left), second = array_view(*right);
    int32_t inner = second.shape.rows > 0 ? second.shape.rows : second.shape.columns;
    name_shapes_if(first.exists && second.exists && first.shape.columns != inner, result, heap,
                   first.shape, second.shape);
}

void tqp_array_addend_mismatch(Text *result, TextHeap *heap, const Text *sum)
{
    ArrayShape shape = array_view(*sum).shape, stray = array_sum_stray_shape(*sum);
    name_shapes_if(!shapes_equal(shape, stray), result, heap, shape, stray);
}
