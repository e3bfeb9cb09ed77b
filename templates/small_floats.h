/* The floats of 16 bits that Arrow, NumPy and tensors have. A float holds each of them exactly. */
#pragma once

#include "templates/primitives.h"

static inline float small_float_value(uint16_t bits, bool is_brain_float)
{
    uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023, word = (uint32_t)bits << 16;
    if (!is_brain_float && exponent == 0)
        return (float)fraction * (bits >> 15 ? -0x1p-24F : 0x1p-24F);
    if (!is_brain_float)
        word = (word & 1U << 31) | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    float value;
    bytes_copy(&value, &word, sizeof value);
    return value;
}
