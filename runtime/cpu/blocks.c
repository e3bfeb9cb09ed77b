/* The routines that loop over a template. A row whose operands are those of the row before it
 * shares that row's result, so what depends only on a model's weights is computed once a block. */

#include "runtime/cpu/blocks.h"

#include "include/tqp_runtime.h"
#include "runtime/cpu/kernel.h"
#include "templates/array.h"
#include "templates/exponential.h"

#include <string.h>

static inline bool repeats_bits(const void *element, size_t bytes)
{
    return memcmp(element, (const char *)element - bytes, bytes) == 0;
}

#define OPERAND(type, number) ((const type *)operands[number] + row)

#define REPEATS_NONE
#define REPEATS_VALUE(type, member, number) &&repeats_bits(OPERAND(type, number), sizeof(type))
#define REPEATS_POINTER REPEATS_VALUE
#define DECLARE_VALUE(type, member, name) type *name
#define DECLARE_POINTER DECLARE_VALUE
#define ASSIGN_VALUE(type, member, place) (place) =
#define ASSIGN_POINTER(type, member, place)
#define RESULT_VALUE(type, member, place)
#define RESULT_POINTER(type, member, place) &(place),
#define MEMORY_PURE
#define MEMORY_HEAP heap,
#define FIRST_VALUE(type, member, number) *OPERAND(type, number)
#define FIRST_POINTER(type, member, number) OPERAND(type, number)
#define LATER_NONE
#define LATER_VALUE(type, member, number) , FIRST_VALUE(type, member, number)
#define LATER_POINTER(type, member, number) , FIRST_POINTER(type, member, number)

/* clang-format off */
#define DEFINE_LOOP(name, result, first, second, third, fourth, memory, range)                   \
    TQP_API void *tqp_block_##name(TextHeap *heap, const void *const *operands, int32_t count,   \
                                   void *results)                                                \
    {                                                                                            \
        TEMPLATE_##result(DECLARE, values) = results;                                            \
        for (int32_t row = 0; row < count; row++) {                                              \
            if (row > 0 TEMPLATE_##first(REPEATS, 0) TEMPLATE_##second(REPEATS, 1)               \
                        TEMPLATE_##third(REPEATS, 2) TEMPLATE_##fourth(REPEATS, 3))              \
                values[row] = values[row - 1];                                                   \
            else                                                                                 \
                TEMPLATE_##result(ASSIGN, values[row]) tqp_##name(                               \
                    TEMPLATE_##result(RESULT, values[row]) MEMORY_##memory                       \
                    TEMPLATE_##first(FIRST, 0) TEMPLATE_##second(LATER, 1)                       \
                    TEMPLATE_##third(LATER, 2) TEMPLATE_##fourth(LATER, 3));                     \
        }                                                                                        \
        return tqp_poll(heap);                                                                   \
    }
/* clang-format on */
#define DEFINE_ROUTINE(...)

#define CALL(...)
#define BLOCK_CALL(form, ...) DEFINE_##form(__VA_ARGS__)
#include "templates/calls.def"

static WIDENED void take_sigmoids(double *results, const double *values, int32_t count)
{
    for (int32_t row = 0; row < count; row++)
        results[row] = sigmoid(values[row]);
}

TQP_API void *tqp_block_double_sigmoid(TextHeap *heap, const void *const *operands, int32_t count,
                                       void *results)
{
    take_sigmoids(results, operands[0], count);
    return heap;
}

/* Such a vector is less work than finding room for it, so that is done once for all. */
SPECIALISED void *list_numbers(TextHeap *heap, const void *const *operands, int64_t most,
                               const int64_t *lengths, int32_t count, Text *results)
{
    char *next = array_room(heap, count * shape_bytes(vector_shape(most)));
    for (int32_t row = 0; next && row < count; row++) {
        ArrayShape shape = vector_shape(lengths ? clamp_between(lengths[row], 0, most) : most);
        bool repeats = row > 0 && (!lengths || lengths[row] == lengths[row - 1]);
        shape_store(next, shape);
        for (int64_t index = 0; index < most; index++) {
            const double *number = OPERAND(double, index);
            ((StoredDouble *)(next + ARRAY_HEADER_BYTES))[index] = canonical(*number);
            repeats = repeats && repeats_bits(number, sizeof *number);
        }
        results[row] = repeats ? results[row - 1] : (Text){next, shape_bytes(shape)};
        next += repeats ? 0 : shape_bytes(shape);
    }
    heap->next = next ? next : heap->next;
    return next;
}

TQP_API void *tqp_block_array_of(TextHeap *heap, const void *const *operands, int32_t count,
                                 void *results)
{
    return list_numbers(heap, operands, 4, NULL, count, results);
}

TQP_API void *tqp_block_array_of_few(TextHeap *heap, const void *const *operands, int32_t count,
                                     void *results)
{
    return list_numbers(heap, operands, 3, operands[3], count, results);
}
