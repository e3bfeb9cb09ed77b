/* A time zone as kernels see it: a run of bytes, which support/zone.c makes and the program
 * carries as a constant.
 *
 * It is a ZoneHeader, followed by one word for each change of offset that the zone lists, in order.
 * After the last of those, the header's rule holds for ever. An offset is the number of seconds by
 * which the zone's clocks are ahead of UTC. A run too short for a header is UTC without a name. */
#pragma once

#include "templates/calendar.h"

enum {
    ZONE_NAME_BYTES = 48,
    ZONE_OFFSET_BITS = 20,
    SECONDS_PER_DAY = 86400,
    ANY_WEEKDAY = -1,
};

/* A moment of every year: `second` on the clock of the first `weekday` from `day` of `month` on.
 * The day may lie outside its month, and the second outside its day. */
typedef struct {
    int8_t month, weekday;
    int16_t day;
    int32_t second;
} YearlyChange;

/* The offsets are equal in a zone without daylight saving time. */
typedef struct {
    int32_t standard, daylight;
    YearlyChange to_daylight, to_standard;
} ZoneRule;

typedef struct {
    char name[ZONE_NAME_BYTES]; /* ended with a NUL */
    ZoneRule rule;
} ZoneHeader;

/* The word for a change at `second` since 1970, before which the offset was `offset`. */
static inline int64_t zone_change_pack(int64_t second, int32_t offset)
{
    return second * (1 << ZONE_OFFSET_BITS) + offset + ZONE_OFFSET_LIMIT;
}

static inline int64_t zone_change_second(int64_t change)
{
    return change >> ZONE_OFFSET_BITS;
}

static inline int32_t zone_change_offset(int64_t change)
{
    return (int32_t)(change & ((1 << ZONE_OFFSET_BITS) - 1)) - ZONE_OFFSET_LIMIT;
}

static inline bool zone_has_header(const Text *zone)
{
    return zone->length >= (int64_t)sizeof(ZoneHeader);
}

static inline Text zone_name(const Text *zone)
{
    int64_t length = 0;
    while (zone_has_header(zone) && length < ZONE_NAME_BYTES && zone->bytes[length])
        length++;
    return text_between(zone->bytes, 0, length);
}

static inline ZoneRule zone_rule(const Text *zone)
{
    ZoneRule rule;
    bytes_copy(&rule, zone->bytes + ZONE_NAME_BYTES, sizeof rule);
    return rule;
}
