/* Collects the elements of an array that a block's rows need.
 *
 * In a loop that does nothing else, the processor has the loads of many rows in
 * flight at once. Plain loads also measure faster than gather instructions, and
 * serve elements of every size. */

#include "include/tqp_runtime.h"
#include "runtime/cpu/kernel.h"
#include "templates/primitives.h"

#include <string.h>

enum { STRIDE = 8 };

static bool are_consecutive(const int32_t *positions, int32_t count)
{
    if (positions[count - 1] - positions[0] != count - 1)
        return false;
    int32_t strays = 0;
    int64_t item = 1;
    for (; item + STRIDE <= count; item += STRIDE)
        for (int64_t lane = item; lane < item + STRIDE; lane++)
            strays |= positions[lane] - positions[lane - 1] - 1;
    for (; item < count; item++)
        strays |= positions[item] - positions[item - 1] - 1;
    return strays == 0;
}

/* Three bytes are moved as four, and the next element overwrites the one too many. */
SPECIALISED void copy_elements(const char *array, size_t size, const int32_t *positions,
                               int32_t count, char *room)
{
#pragma GCC unroll 8
    for (size_t item = 0; item < (size_t)count; item++)
        memcpy(room + item * size, array + (uint32_t)positions[item] * size, size == 3 ? 4 : size);
}

TQP_API const void *tqp_fetch(const void *array, int32_t element_bytes, const int32_t *positions,
                              int32_t count, void *room)
{
    if (are_consecutive(positions, count))
        return (const char *)array + (size_t)positions[0] * (size_t)element_bytes;
    switch (element_bytes) {
    case 1: copy_elements(array, 1, positions, count, room); break;
    case 2: copy_elements(array, 2, positions, count, room); break;
    case 3: copy_elements(array, 3, positions, count, room); break;
    case 4: copy_elements(array, 4, positions, count, room); break;
    case 8: copy_elements(array, 8, positions, count, room); break;
    default: copy_elements(array, 16, positions, count, room); break;
    }
    return room;
}
