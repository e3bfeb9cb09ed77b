/* A TZif file (RFC 8536) holds its data twice, with 32-bit and then with 64-bit times. The data is
 * a list of instants, each with the kind of time that starts at it. The file ends with a line such
 * as "CET-1CEST,M3.5.0,M10.5.0/3", the rule for all later years, in the syntax of POSIX's TZ. */

#include "support/zone_file.h"

#include "support/writer.h"
#include "templates/time_scanner.h"

#include <string.h>

enum { HEADER_BYTES = 44, COUNTS_START = 20, KIND_BYTES = 6, SECONDS_PER_HOUR = 3600 };

/* The counts of a header, in order. */
enum { UNIVERSAL_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, CHANGES, KINDS, LETTERS, COUNT_COUNT };

typedef struct {
    int64_t counts[COUNT_COUNT];
    const char *times, *kinds_of_changes, *kinds;
} Block;

static int64_t big_endian(const char *bytes, int size)
{
    uint64_t value = 0;
    for (int index = 0; index < size; index++)
        value = value << 8 | (uint8_t)bytes[index];
    return size == 4 ? (int32_t)value : (int64_t)value;
}

static bool scan_block(Scanner *file, int time_size, Block *block)
{
    if (file->end - file->next < HEADER_BYTES || memcmp(file->next, "TZif", 4) != 0)
        return false;
    int64_t *counts = block->counts;
    for (int64_t index = 0; index < COUNT_COUNT; index++)
        counts[index] = (uint32_t)big_endian(file->next + COUNTS_START + 4 * index, 4);
    int64_t size = HEADER_BYTES + counts[CHANGES] * (time_size + 1) + counts[KINDS] * KIND_BYTES +
                   counts[LETTERS] + counts[LEAP_SECONDS] * (time_size + 4) +
                   counts[STANDARD_FLAGS] + counts[UNIVERSAL_FLAGS];
    if (size > file->end - file->next)
        return false;
    block->times = file->next + HEADER_BYTES;
    block->kinds_of_changes = block->times + counts[CHANGES] * time_size;
    block->kinds = block->kinds_of_changes + counts[CHANGES];
    file->next += size;
    return true;
}

static bool read_kind(const Block *block, int64_t kind, int32_t *offset)
{
    if (kind >= block->counts[KINDS])
        return false;
    *offset = (int32_t)big_endian(block->kinds + kind * KIND_BYTES, 4);
    return magnitude_within(*offset, ZONE_OFFSET_LIMIT);
}

/* Leaves the last offset in `offset`. Changes before any timestamp's reach are left out. */
static bool write_changes(Writer *out, const Block *block, int32_t *offset)
{
    const int64_t second_limit = (INT64_MAX >> ZONE_OFFSET_BITS) - 1;
    if (!read_kind(block, 0, offset))
        return false;
    for (int64_t index = 0; index < block->counts[CHANGES]; index++) {
        int64_t second = big_endian(block->times + 8 * index, 8);
        if (magnitude_within(second, second_limit)) {
            int64_t change = zone_change_pack(second, *offset);
            write_bytes(out, (const char *)&change, sizeof change);
        }
        if (!read_kind(block, (uint8_t)block->kinds_of_changes[index], offset))
            return false;
    }
    return true;
}

/* Letters, or anything between angle brackets. */
static bool scan_abbreviation(Scanner *line)
{
    const char *start = line->next;
    if (!scan_byte(line, '<'))
        return scan_letters(line).length > 0;
    while (!scanner_done(line) && !scan_byte(line, '>'))
        line->next++;
    return line->next - start > 2;
}

/* [-]h[:m[:s]], in seconds. */
static bool scan_duration(Scanner *line, int32_t *seconds)
{
    int32_t sign = scan_sign(line) ? -1 : 1, unit = SECONDS_PER_HOUR;
    *seconds = 0;
    do {
        int64_t count = scan_count(line, 3);
        if (count < 0)
            return false;
        *seconds += sign * unit * (int32_t)count;
        unit /= 60;
    } while (unit > 0 && scan_byte(line, ':'));
    return true;
}

/* POSIX counts westwards. */
static bool scan_posix_offset(Scanner *line, int32_t *offset)
{
    bool found = scan_duration(line, offset);
    *offset = -*offset;
    return found && magnitude_within(*offset, ZONE_OFFSET_LIMIT);
}

/* month.week.weekday, where week 5 is the last: the one that ends with the month. */
static bool scan_weekday_of_month(Scanner *line, YearlyChange *change)
{
    int64_t month = scan_count(line, 2);
    int64_t week = scan_byte(line, '.') ? scan_count(line, 1) : -1;
    int64_t weekday = scan_byte(line, '.') ? scan_count(line, 1) : -1;
    change->month = (int8_t)(month + (week == 5));
    change->day = (int16_t)(week == 5 ? -6 : 7 * week - 6);
    change->weekday = (int8_t)weekday;
    return month >= 1 && month <= 12 && week >= 1 && week <= 5 && weekday >= 0 && weekday <= 6;
}

/* Jn counts from 1 and skips 29 February. A bare n counts every day, from 0. */
static bool scan_day_of_year(Scanner *line, YearlyChange *change)
{
    enum { DAYS_BEFORE_MARCH = 59 };
    bool skips_leap_day = scan_byte(line, 'J');
    int64_t day = scan_count(line, 3);
    bool from_march = skips_leap_day && day > DAYS_BEFORE_MARCH;
    change->month = from_march ? 3 : 1;
    change->day = (int16_t)(from_march ? day - DAYS_BEFORE_MARCH : day + !skips_leap_day);
    change->weekday = ANY_WEEKDAY;
    return day >= 0 && day <= 365;
}

static bool scan_yearly_change(Scanner *line, YearlyChange *change)
{
    change->second = 2 * SECONDS_PER_HOUR;
    return scan_byte(line, ',') &&
           (scan_byte(line, 'M') ? scan_weekday_of_month(line, change)
                                 : scan_day_of_year(line, change)) &&
           (!scan_byte(line, '/') || scan_duration(line, &change->second));
}

/* An empty line leaves the last offset in force. */
static bool scan_rule(Scanner *line, int32_t last_offset, ZoneRule *rule)
{
    *rule = (ZoneRule){.standard = last_offset};
    if (scan_abbreviation(line) && !scan_posix_offset(line, &rule->standard))
        return false;
    rule->daylight = rule->standard;
    if (!scan_abbreviation(line))
        return true;
    rule->daylight += SECONDS_PER_HOUR;
    return (scanner_peek(line, 0) == ',' || scan_posix_offset(line, &rule->daylight)) &&
           magnitude_within(rule->daylight, ZONE_OFFSET_LIMIT) &&
           scan_yearly_change(line, &rule->to_daylight) &&
           scan_yearly_change(line, &rule->to_standard);
}

bool zone_from_file(Arena *arena, const char *name, Text file, Text *zone)
{
    ZoneHeader header = {0};
    Writer out = {.arena = arena};
    write_bytes(&out, (const char *)&header, sizeof header);

    Scanner scanner = scanner_over(&file);
    Block block;
    int32_t last_offset;
    if (!scan_block(&scanner, 4, &block) || !scan_block(&scanner, 8, &block) ||
        !write_changes(&out, &block, &last_offset) || !scan_byte(&scanner, '\n') ||
        !scan_rule(&scanner, last_offset, &header.rule) || !scan_byte(&scanner, '\n'))
        return false;
    memcpy(header.name, name, strlen(name) + 1);
    memcpy(out.bytes, &header, sizeof header);
    *zone = arena_copy_text(arena, out.bytes, out.length);
    return true;
}
