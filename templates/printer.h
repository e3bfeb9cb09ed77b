/* Assembles one short value, for the casts to text. */
#pragma once

#include "templates/text.h"

/* The longest value is an interval with every field at its most negative. */
typedef struct {
    int length;
    char bytes[76];
} Printer;

static inline void print_byte(Printer *printer, char byte)
{
    printer->bytes[printer->length++] = byte;
}

static inline void print_word(Printer *printer, const char *word)
{
    while (*word)
        print_byte(printer, *word++);
}

CONSTANT_TABLE char digit_pairs[] = "00010203040506070809101112131415161718192021222324"
                                    "25262728293031323334353637383940414243444546474849"
                                    "50515253545556575859606162636465666768697071727374"
                                    "75767778798081828384858687888990919293949596979899";

static inline int count_digits(uint64_t value)
{
    int count = 1;
    for (; value >= 10000; value /= 10000)
        count += 4;
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

static inline void write_digits(char *target, uint64_t value, int count)
{
    for (; count >= 2; count -= 2, value /= 100)
        bytes_copy(target + count - 2, &digit_pairs[2 * (value % 100)], 2);
    if (count > 0)
        target[0] = (char)('0' + value);
}

/* Pads with zeros on the left, to at least `width` digits. */
static inline void print_digits(Printer *printer, uint64_t value, int width)
{
    int count = count_digits(value);
    count = count < width ? width : count;
    write_digits(printer->bytes + printer->length, value, count);
    printer->length += count;
}

/* Of a number below 100. */
static inline void print_two_digits(Printer *printer, uint32_t value)
{
    write_digits(printer->bytes + printer->length, value, 2);
    printer->length += 2;
}

static inline void print_wide_digits(Printer *printer, Uint128 value, int width)
{
    const uint64_t chunk = UINT64_C(10000000000000000000);
    const int chunk_digits = 19;
    if (value < chunk) {
        print_digits(printer, (uint64_t)value, width);
    } else {
        print_digits(printer, (uint64_t)(value / chunk), width - chunk_digits);
        print_digits(printer, (uint64_t)(value % chunk), chunk_digits);
    }
}

/* Puts a point before the last `count` digits. */
static inline void insert_point(Printer *printer, int count)
{
    char *place = &printer->bytes[printer->length++];
    for (; count > 0; count--, place--)
        place[0] = place[-1];
    *place = '.';
}

/* Prints the minus of a negative value, and returns the magnitude. */
static inline Uint128 print_sign(Printer *printer, Int128 value)
{
    if (value >= 0)
        return (Uint128)value;
    print_byte(printer, '-');
    return 0 - (Uint128)value;
}

static inline void printer_finish(const Printer *printer, Text *result, TextHeap *heap)
{
    char *target = text_allocate(result, heap, printer->length);
    if (target)
        bytes_copy(target, printer->bytes, printer->length);
}
