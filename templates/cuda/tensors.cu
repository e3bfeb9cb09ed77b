/* Copies strided elements side by side, at another width, and bounds them on the way. */

#include "templates/cuda/grid.cuh"
#include "templates/cuda/tensors.h"
#include "templates/small_floats.h"

inline Int128 load_element(const Conversion &job, int64_t row)
{
    const char *element = job.source + row * job.stride;
    bool is_signed = job.kind == ELEMENT_SIGNED;
    switch (job.source_width) {
    case 1: return is_signed ? Int128(*(const int8_t *)element) : *(const uint8_t *)element;
    case 2: return is_signed ? Int128(*(const int16_t *)element) : *(const uint16_t *)element;
    case 4: return is_signed ? Int128(*(const int32_t *)element) : *(const uint32_t *)element;
    case 8: return is_signed ? Int128(*(const int64_t *)element) : *(const uint64_t *)element;
    default: return *(const Int128 *)element;
    }
}

inline void store_element(const Conversion &job, int64_t row, Int128 value)
{
    if (job.kind >= ELEMENT_HALF_FLOAT) {
        ((float *)job.target)[row] =
            small_float_value(uint16_t(value), job.kind == ELEMENT_BRAIN_FLOAT);
        return;
    }
    switch (job.target_width) {
    case 1: ((int8_t *)job.target)[row] = int8_t(value); break;
    case 2: ((int16_t *)job.target)[row] = int16_t(value); break;
    case 4: ((int32_t *)job.target)[row] = int32_t(value); break;
    case 8: ((int64_t *)job.target)[row] = int64_t(value); break;
    default: ((Int128 *)job.target)[row] = value; break;
    }
}

/* Bounds only tighten, so a thread that would not improve on what it reads can skip the atomic. */
extern "C" __global__ void convert_elements(Conversion job)
{
    int64_t minimum = INT64_MAX, maximum = INT64_MIN;
    bool lost_digits = false;
    for_each_item(job.count, [&](int64_t row) {
        Int128 value = load_element(job, row);
        int64_t low = int64_t(value);
        minimum = low < minimum ? low : minimum;
        maximum = low > maximum ? low : maximum;
        lost_digits |= low != value;
        if (job.target)
            store_element(job, row, value);
    });
    const volatile ElementBounds *so_far = job.bounds;
    if (minimum < so_far->minimum)
        atomicMin((long long *)&job.bounds->minimum, (long long)minimum);
    if (maximum > so_far->maximum)
        atomicMax((long long *)&job.bounds->maximum, (long long)maximum);
    if (lost_digits)
        atomicMax((long long *)&job.bounds->lost_digits, 1LL);
}
