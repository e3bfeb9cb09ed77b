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

/* Pads with zeros on the left, to at least `width` digits. */
static inline void print_digits(Printer *printer, uint64_t value, int width)
{
    int count = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        count++;
    count = count < width ? width : count;
    printer->length += count;
    for (int place = 1; place <= count; place++, value /= 10)
        printer->bytes[printer->length - place] = (char)('0' + value % 10);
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
