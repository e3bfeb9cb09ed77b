/* Unsigned integers just large enough to convert exactly between decimal and
 * binary floating point. Only the limbs in use are touched, so numbers of
 * ordinary size, which take one or two, are quick. */
#pragma once

#include "templates/binary.h"

/* The largest number that a conversion makes is below 4 * 10^770. */
enum { BIG_LIMB_LIMIT = 42 };

/* Limbs go from low to high, and the highest in use is not 0. */
typedef struct {
    int count;
    uint64_t limbs[BIG_LIMB_LIMIT];
} Big;

static inline void big_set(Big *big, uint64_t value)
{
    big->count = value != 0;
    big->limbs[0] = value;
}

static inline uint64_t big_limb(const Big *big, int index)
{
    return index < big->count ? big->limbs[index] : 0;
}

static inline int big_bit_length(const Big *big)
{
    return big->count == 0 ? 0 : 64 * big->count - bits_leading_zeros(big->limbs[big->count - 1]);
}

/* `factor` is not 0. */
static inline void big_multiply_add(Big *big, uint64_t factor, uint64_t addend)
{
    for (int index = 0; index < big->count; index++) {
        Uint128 product = (Uint128)big->limbs[index] * factor + addend;
        big->limbs[index] = (uint64_t)product;
        addend = (uint64_t)(product >> 64);
    }
    if (addend != 0)
        big->limbs[big->count++] = addend;
}

/* Multiplies by base^exponent, for a base up to 16. Does nothing for a negative exponent. */
static inline void big_multiply_power(Big *big, uint64_t base, int exponent)
{
    while (exponent > 0) {
        uint64_t factor = 1;
        for (; exponent > 0 && factor >> 60 == 0; exponent--)
            factor *= base;
        big_multiply_add(big, factor, 0);
    }
}

/* The sign of left + factor * other - right, for a small factor of either sign. */
static inline int big_compare_sum(const Big *left, int factor, const Big *other, const Big *right)
{
    Int128 carry = 0;
    bool nonzero = false;
    for (int index = 0; index < left->count || index < other->count || index < right->count;
         index++) {
        carry += big_limb(left, index) + (Int128)factor * big_limb(other, index) -
                 big_limb(right, index);
        nonzero |= (uint64_t)carry != 0;
        carry >>= 64;
    }
    return carry < 0 ? -1 : carry > 0 || nonzero;
}

static inline int big_compare(const Big *left, const Big *right)
{
    if (left->count != right->count)
        return left->count < right->count ? -1 : 1;
    for (int index = left->count - 1; index >= 0; index--)
        if (left->limbs[index] != right->limbs[index])
            return left->limbs[index] < right->limbs[index] ? -1 : 1;
    return 0;
}

/* One step of long division: returns the quotient, which must be small, and
 * leaves the remainder in `big`. */
static inline int big_divide(Big *big, const Big *divisor)
{
    int quotient = 0;
    for (; big_compare(big, divisor) >= 0; quotient++) {
        Int128 borrow = 0;
        for (int index = 0; index < big->count; index++) {
            borrow += (Int128)big->limbs[index] - big_limb(divisor, index);
            big->limbs[index] = (uint64_t)borrow;
            borrow >>= 64;
        }
        while (big->count > 0 && big->limbs[big->count - 1] == 0)
            big->count--;
    }
    return quotient;
}
