/* Conversions between decimals and doubles. Each takes the steps that DuckDB
 * takes, rounding where it rounds, so that the last bit agrees. */

#include "templates/binary.h"
#include "templates/text.h"

#define TWO_TO_THE_52 4503599627370496.0
#define TWO_TO_THE_63 9223372036854775808.0
#define TWO_TO_THE_64 (2 * TWO_TO_THE_63)

/* Literals, because a computed power would round more than once. */
#define NINE_POWERS(tens)                                                                      \
    1e##tens##0, 1e##tens##1, 1e##tens##2, 1e##tens##3, 1e##tens##4, 1e##tens##5, 1e##tens##6, \
        1e##tens##7, 1e##tens##8
#define TEN_POWERS(tens) NINE_POWERS(tens), 1e##tens##9
#define HUNDRED_POWERS(hundreds)                                                   \
    TEN_POWERS(hundreds##0), TEN_POWERS(hundreds##1), TEN_POWERS(hundreds##2),     \
        TEN_POWERS(hundreds##3), TEN_POWERS(hundreds##4), TEN_POWERS(hundreds##5), \
        TEN_POWERS(hundreds##6), TEN_POWERS(hundreds##7), TEN_POWERS(hundreds##8), \
        TEN_POWERS(hundreds##9)
CONSTANT_TABLE double double_powers_of_ten[] = {HUNDRED_POWERS(0), HUNDRED_POWERS(1),
                                                HUNDRED_POWERS(2), NINE_POWERS(30)};

static inline double scale_factor(int32_t scale)
{
    return double_powers_of_ten[clamp_between(scale, 0, DECIMAL_DIGIT_LIMIT)];
}

static inline Int128 exact_scale_factor(int32_t scale)
{
    Int128 factor = 1;
    for (int64_t rest = clamp_between(scale, 0, DECIMAL_DIGIT_LIMIT); rest > 0; rest--)
        factor *= 10;
    return factor;
}

static inline double integer_to_double(Int128 value)
{
    if (value == (int64_t)value)
        return (double)(int64_t)value;
    int64_t high = (int64_t)(value >> 64);
    if (high == -1)
        return -(double)~(uint64_t)value - 1;
    return (double)(uint64_t)value + (double)high * TWO_TO_THE_64;
}

static OUT_OF_LINE double wide_decimal_to_double(Int128 value, int32_t scale)
{
    Int128 factor = exact_scale_factor(scale);
    Int128 whole = value / factor;
    return integer_to_double(whole) +
           integer_to_double(value - whole * factor) / scale_factor(scale);
}

double tqp_decimal_to_double(const Int128 *value, int32_t scale)
{
    const int64_t exact_limit = (int64_t)1 << 53;
    if (*value >= -exact_limit && *value <= exact_limit)
        return (double)(int64_t)*value / scale_factor(scale);
    return wide_decimal_to_double(*value, scale);
}

/* DuckDB divides in the x87's extended precision, whose significand has 64 bits. */
double tqp_decimal_average(const Int128 *sum, int64_t count, int32_t scale)
{
    if (count <= 0 || *sum == 0)
        return 0;
    Binary total = binary_make(*sum < 0 ? 0 - (Uint128)*sum : (Uint128)*sum, 0);
    double factor = integer_to_double(exact_scale_factor(scale));
    Binary divisor = binary_from_float(double_to_bits(factor), double_precision());
    divisor.significand *= (uint64_t)count;
    Binary mean = binary_round_to_word(binary_divide(total, divisor));
    double magnitude = double_from_bits(binary_to_float(mean, double_precision()));
    return *sum < 0 ? -magnitude : magnitude;
}

/* The integer nearest to the mean. */
static inline Uint128 nearest_mean(Int128 sum, int64_t count)
{
    Uint128 magnitude = sum < 0 ? 0 - (Uint128)sum : (Uint128)sum;
    Uint128 mean = (magnitude + (uint64_t)count / 2) / (uint64_t)count;
    return sum < 0 ? 0 - mean : mean;
}

/* The products are first centred on whole means, exactly. What is left to subtract is
 * then at most half of them, if x is y. */
double tqp_integer_comoment(const Int128 *products, const Int128 *xs, const Int128 *ys,
                            int64_t count)
{
    if (count <= 0)
        return 0;
    Uint128 mean_x = nearest_mean(*xs, count), mean_y = nearest_mean(*ys, count);
    Uint128 rest_x = (Uint128)*xs - mean_x * (uint64_t)count,
            rest_y = (Uint128)*ys - mean_y * (uint64_t)count;
    Int128 centred = (Int128)((Uint128)*products - mean_x * (Uint128)*ys - mean_y * rest_x);
    return tqp_decimal_to_double(&centred, 0) -
           (double)(int64_t)rest_x * (double)(int64_t)rest_y / (double)count;
}

typedef enum { TIES_TO_EVEN, TIES_AWAY_FROM_ZERO } Ties;

static inline double round_to_whole(double value, Ties ties)
{
    uint64_t sign = double_to_bits(value) & float_sign_bit(double_precision());
    double magnitude = double_from_bits(double_to_bits(value) ^ sign);
    if (!(magnitude < TWO_TO_THE_52))
        return value;
    /* The sum has no bits left for a fraction. */
    double whole = magnitude + TWO_TO_THE_52 - TWO_TO_THE_52;
    if (ties == TIES_AWAY_FROM_ZERO && magnitude - whole == 0.5)
        whole += 1;
    return double_from_bits(double_to_bits(whole) | sign);
}

static inline Int128 whole_to_integer(double whole)
{
    double magnitude = whole < 0 ? -whole : whole;
    if (magnitude < TWO_TO_THE_63)
        return (int64_t)whole;
    if (!(magnitude < TWO_TO_THE_63 * TWO_TO_THE_64))
        return FAILED_I128;
    Binary parts = binary_from_float(double_to_bits(whole), double_precision());
    Int128 integer = (Int128)binary_round_at(parts, 0).significand;
    return whole < 0 ? -integer : integer;
}

void tqp_double_to_decimal(Int128 *result, double value, int32_t scale)
{
    *result = whole_to_integer(round_to_whole(value * scale_factor(scale), TIES_AWAY_FROM_ZERO));
}

void tqp_double_to_integer(Int128 *result, double value)
{
    *result = whole_to_integer(round_to_whole(value, TIES_TO_EVEN));
}

static inline double cut_to_whole(double value)
{
    double nearest = round_to_whole(value, TIES_TO_EVEN);
    bool went_outward = value < 0 ? nearest < value : nearest > value;
    return !went_outward ? nearest : value < 0 ? -(-nearest - 1) : nearest - 1;
}

/* Moves the point, makes the value whole, and moves the point back. */
static inline double keep_digits(double value, int32_t digits, bool rounds, double on_overflow)
{
    int64_t places = digits < 0 ? -(int64_t)digits : digits;
    if (places >= TABLE_LENGTH(double_powers_of_ten))
        return on_overflow;
    double factor = double_powers_of_ten[places];
    double moved = digits < 0 ? value / factor : value * factor;
    double whole = rounds ? round_to_whole(moved, TIES_AWAY_FROM_ZERO) : cut_to_whole(moved);
    double kept = digits < 0 ? whole * factor : whole / factor;
    uint64_t infinity = float_infinity(double_precision());
    return (double_to_bits(kept) & infinity) == infinity ? on_overflow : kept;
}

double tqp_double_round(double value, int32_t digits)
{
    return keep_digits(value, digits, true, digits < 0 ? 0 : value);
}

double tqp_double_truncate(double value, int32_t digits)
{
    return keep_digits(value, digits, false, value);
}
