/* Functions of integers of any width. They compute in 128 bits, and the caller
 * checks the result against its own type. */

#include "templates/binary.h"
#include "templates/templates.h"

static inline Int128 signed_or_failed(Uint128 magnitude, bool negative)
{
    if (magnitude > (Uint128)INT128_MAX)
        return FAILED_I128;
    return negative ? -(Int128)magnitude : (Int128)magnitude;
}

/* A division of 128 bits takes many times as long as one of 64. */
static inline Uint128 remainder_of(Uint128 dividend, Uint128 divisor)
{
    return (dividend | divisor) >> 64 ? dividend % divisor : (uint64_t)dividend % (uint64_t)divisor;
}

static inline Int128 to_multiple_of_ten(Int128 value, int64_t zeros, bool rounds)
{
    if (zeros <= 0)
        return value;
    if (zeros > DECIMAL_DIGIT_LIMIT)
        return 0;
    Uint128 unit = 1;
    for (; zeros > 0; zeros--)
        unit *= 10;
    Uint128 magnitude = magnitude_of(value) + (rounds ? unit / 2 : 0);
    return signed_or_failed(magnitude - remainder_of(magnitude, unit), value < 0);
}

void tqp_integer_round(Int128 *result, const Int128 *value, int64_t zeros)
{
    *result = to_multiple_of_ten(*value, zeros, true);
}

void tqp_integer_truncate(Int128 *result, const Int128 *value, int64_t zeros)
{
    *result = to_multiple_of_ten(*value, zeros, false);
}

/* Stein's method, for numbers that are not 0. */
static inline uint64_t divisor_by_halving(uint64_t left, uint64_t right)
{
    int twos = bits_trailing_zeros(left | right);
    left >>= bits_trailing_zeros(left);
    right >>= bits_trailing_zeros(right);
    while (left != right) {
        int zeros = bits_trailing_zeros(left - right);
        uint64_t least = left < right ? left : right, greatest = left < right ? right : left;
        left = (greatest - least) >> zeros;
        right = least;
    }
    return left << twos;
}

/* Euclid's, until the numbers are short and of like size. */
static inline Uint128 common_divisor(Uint128 left, Uint128 right)
{
    do {
        if (right == 0)
            return left;
        Uint128 rest = remainder_of(left, right);
        left = right;
        right = rest;
    } while (left >> 64 || right == 0);
    return divisor_by_halving((uint64_t)left, (uint64_t)right);
}

void tqp_integer_gcd(Int128 *result, const Int128 *left, const Int128 *right)
{
    *result = signed_or_failed(common_divisor(magnitude_of(*left), magnitude_of(*right)), false);
}

void tqp_integer_lcm(Int128 *result, const Int128 *left, const Int128 *right)
{
    Uint128 first = magnitude_of(*left), second = magnitude_of(*right);
    if (first == 0 || second == 0) {
        *result = 0;
        return;
    }
    Uint128 factor = first / common_divisor(first, second);
    bool overflows = (factor | second) >> 63 && factor > (Uint128)INT128_MAX / second;
    *result = overflows ? FAILED_I128 : (Int128)(factor * second);
}

void tqp_integer_factorial(Int128 *result, int32_t count)
{
    enum { LARGEST_THAT_FITS = 33 };
    Int128 product = 1;
    for (int factor = 2; factor <= count && factor <= LARGEST_THAT_FITS; factor++)
        product *= factor;
    *result = count > LARGEST_THAT_FITS ? FAILED_I128 : product;
}

int32_t tqp_integer_bit_count(const Int128 *value)
{
    return bits_count((uint64_t)*value) + bits_count((uint64_t)(*value >> 64));
}
