/* What the casts to text and strftime both need for an instant in a zone. */
#pragma once

#include "templates/calendar.h"
#include "templates/printer.h"

/* Unlike a timestamp, this also holds what a zone's clocks show at the very ends of time. */
typedef struct {
    int32_t days;
    int64_t time;
} LocalTime;

static inline LocalTime local_time(int64_t instant, int32_t offset)
{
    int64_t time = time_of_day(instant) + offset * MICROSECONDS_PER_SECOND;
    LocalTime local = {(int32_t)(floor_quotient(instant, MICROSECONDS_PER_DAY) +
                                 floor_quotient(time, MICROSECONDS_PER_DAY)),
                       time_of_day(time)};
    return local;
}

static inline void print_month_and_day(Printer *printer, CivilDate date)
{
    print_byte(printer, '-');
    print_two_digits(printer, (uint32_t)date.month);
    print_byte(printer, '-');
    print_two_digits(printer, (uint32_t)date.day);
}

static inline void print_clock(Printer *printer, int64_t microseconds)
{
    uint64_t magnitude = (uint64_t)print_sign(printer, microseconds);
    print_digits(printer, magnitude / MICROSECONDS_PER_HOUR, 2);
    print_byte(printer, ':');
    print_two_digits(printer, (uint32_t)(magnitude / MICROSECONDS_PER_MINUTE % 60));
    print_byte(printer, ':');
    print_two_digits(printer, (uint32_t)(magnitude / MICROSECONDS_PER_SECOND % 60));
    if (magnitude % MICROSECONDS_PER_SECOND == 0)
        return;
    print_byte(printer, '.');
    print_digits(printer, magnitude % MICROSECONDS_PER_SECOND, 6);
    while (printer->bytes[printer->length - 1] == '0')
        printer->length--;
}

/* +01, -03:30 or, for an old local mean time, +00:09:21. */
static inline void print_offset(Printer *printer, int32_t offset)
{
    uint32_t rest = (uint32_t)(offset < 0 ? -offset : offset);
    print_byte(printer, offset < 0 ? '-' : '+');
    for (uint32_t unit = 3600;; unit /= 60) {
        print_digits(printer, rest / unit, 2);
        rest %= unit;
        if (rest == 0)
            return;
        print_byte(printer, ':');
    }
}
