/* Casts from booleans and numbers to text. A float is printed with the fewest
 * digits that read back as the same value, by the method of Steele and White:
 * divide out exact digits until no other float is as close to them. */

#include "templates/big.h"
#include "templates/printer.h"

void tqp_format_boolean(Text *result, TextHeap *heap, bool value)
{
    Printer printer = {0, {0}};
    print_word(&printer, value ? "true" : "false");
    printer_finish(&printer, result, heap);
}

/* Puts a point before the last `count` digits. */
static void insert_point(Printer *printer, int count)
{
    char *place = &printer->bytes[printer->length++];
    for (; count > 0; count--, place--)
        place[0] = place[-1];
    *place = '.';
}

static OUT_OF_LINE void format_any_decimal(Text *result, TextHeap *heap, Int128 value,
                                           int32_t scale)
{
    const uint64_t chunk = UINT64_C(10000000000000000000);
    const int chunk_digits = 19;
    int places = (int)clamp_between(scale, 0, DECIMAL_DIGIT_LIMIT);
    Printer printer = {0, {0}};
    Uint128 magnitude = print_sign(&printer, value);
    if (magnitude < chunk) {
        print_digits(&printer, (uint64_t)magnitude, places + 1);
    } else {
        print_digits(&printer, (uint64_t)(magnitude / chunk), places + 1 - chunk_digits);
        print_digits(&printer, (uint64_t)(magnitude % chunk), chunk_digits);
    }
    if (places > 0)
        insert_point(&printer, places);
    printer_finish(&printer, result, heap);
}

void tqp_format_decimal(Text *result, TextHeap *heap, const Int128 *value, int32_t scale)
{
    if (scale != 0 || *value != (int64_t)*value) {
        format_any_decimal(result, heap, *value, scale);
        return;
    }
    int sign = *value < 0;
    uint64_t magnitude = (uint64_t)(sign ? -*value : *value);
    int count = count_digits(magnitude);
    char *target = text_allocate(result, heap, sign + count);
    if (!target)
        return;
    target[0] = '-';
    write_digits(target + sign, magnitude, count);
}

/* The digits not yet printed are rest / unit. Anything less than margin / unit
 * below that reads back as the same float, as does `upward` times as much above. */
typedef struct {
    Big rest, unit, margin;
    int upward;
    /* 0 if the bounds themselves read back too, since ties go to an even significand; or 1. */
    int least_slack;
} Expansion;

/* 1, 0 or -1 as dropping the rest lands within, on or past the lower bound. */
static int slack_below(const Expansion *expansion)
{
    return big_compare(&expansion->margin, &expansion->rest);
}

/* The same for rounding the rest up to a whole unit. */
static int slack_above(const Expansion *expansion)
{
    return big_compare_sum(&expansion->rest, expansion->upward, &expansion->margin,
                           &expansion->unit);
}

/* Scales a positive value to 0.DIGITS * 10^point, and returns the point. */
static int expansion_start(Expansion *expansion, Binary value, FloatFormat format)
{
    /* Floats lie twice as close together just below a power of two. */
    bool lopsided = value.significand == (uint64_t)1 << format.fraction_bits &&
                    value.exponent > float_least_exponent(format);
    expansion->upward = lopsided ? 2 : 1;
    expansion->least_slack = (int)(value.significand % 2);
    big_set(&expansion->rest, 4 * (uint64_t)value.significand);
    big_set(&expansion->margin, lopsided ? 1 : 2);
    big_set(&expansion->unit, 4);

    /* An estimate that is never too high: 1233 / 4096 is just under log10(2). */
    int point = (value.exponent + bit_length(value.significand) - 1) * 1233 >> 12;
    int twos = value.exponent - point;
    big_multiply_power(&expansion->rest, 2, twos);
    big_multiply_power(&expansion->margin, 2, twos);
    big_multiply_power(&expansion->unit, 2, -twos);
    big_multiply_power(&expansion->rest, 5, -point);
    big_multiply_power(&expansion->margin, 5, -point);
    big_multiply_power(&expansion->unit, 5, point);
    for (; slack_above(expansion) >= expansion->least_slack; point++)
        big_multiply_add(&expansion->unit, 10, 0);
    return point;
}

/* 0.DIGITS * 10^point, where DIGITS has `count` digits. */
typedef struct {
    uint64_t digits;
    int count, point;
    /* Whether the digits lie exactly on a bound, or tie with their neighbour. */
    bool is_borderline;
} Shortest;

static OUT_OF_LINE Shortest shortest_decimal(Binary value, FloatFormat format)
{
    Expansion expansion;
    Shortest decimal = {0, 0, expansion_start(&expansion, value, format), false};
    int below = -1, above = -1, least = expansion.least_slack;
    for (; below < least && above < least; decimal.count++) {
        big_multiply_add(&expansion.rest, 10, 0);
        big_multiply_add(&expansion.margin, 10, 0);
        decimal.digits =
            decimal.digits * 10 + (unsigned)big_divide(&expansion.rest, &expansion.unit);
        below = slack_below(&expansion);
        above = slack_above(&expansion);
        decimal.is_borderline |= (below > above ? below : above) == 0;
    }
    bool up = above >= least;
    if (up && below >= least) {
        int from_half = big_compare_sum(&expansion.rest, 1, &expansion.rest, &expansion.unit);
        up = from_half > 0 || (from_half == 0 && decimal.digits % 2 == 1);
        decimal.is_borderline |= from_half == 0;
    }
    decimal.digits += up;
    return decimal;
}

/* DuckDB gives a borderline FLOAT the digits of the equal DOUBLE: 1430897.75, not 1430897.8. */
static Shortest digits_to_print(Binary value, FloatFormat format)
{
    Shortest decimal = shortest_decimal(value, format);
    FloatFormat wide = double_precision();
    if (!decimal.is_borderline || format.fraction_bits == wide.fraction_bits)
        return decimal;
    return shortest_decimal(binary_from_float(binary_to_float(value, wide), wide), wide);
}

static void print_scientific(Printer *printer, Shortest decimal)
{
    int exponent = decimal.point - 1;
    print_digits(printer, decimal.digits, 1);
    if (decimal.count > 1)
        insert_point(printer, decimal.count - 1);
    print_word(printer, exponent < 0 ? "e" : "e+");
    print_digits(printer, (uint64_t)print_sign(printer, exponent), 2);
}

/* With at least one digit on each side of the point. */
static void print_positional(Printer *printer, Shortest decimal)
{
    int places = decimal.count - decimal.point;
    print_digits(printer, decimal.digits, places + 1);
    for (; places < 1; places++)
        print_byte(printer, '0');
    insert_point(printer, places);
}

static void format_float_bits(Text *result, TextHeap *heap, uint64_t bits, FloatFormat format)
{
    Printer printer = {0, {0}};
    uint64_t magnitude = bits & ~float_sign_bit(format);
    if (bits != magnitude)
        print_byte(&printer, '-');
    if (magnitude >= float_infinity(format)) {
        print_word(&printer, magnitude == float_infinity(format) ? "inf" : "nan");
    } else if (magnitude == 0) {
        print_word(&printer, "0.0");
    } else {
        Shortest decimal = digits_to_print(binary_from_float(bits, format), format);
        if (decimal.point > -4 && decimal.point <= 16)
            print_positional(&printer, decimal);
        else
            print_scientific(&printer, decimal);
    }
    printer_finish(&printer, result, heap);
}

void tqp_format_float(Text *result, TextHeap *heap, float value)
{
    uint32_t bits;
    bytes_copy(&bits, &value, sizeof bits);
    format_float_bits(result, heap, bits, single_precision());
}

void tqp_format_double(Text *result, TextHeap *heap, double value)
{
    format_float_bits(result, heap, double_to_bits(value), double_precision());
}
