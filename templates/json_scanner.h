/* Moves through JSON text, and checks its syntax. */
#pragma once

#include "templates/scanner.h"

enum { JSON_DEPTH_LIMIT = 64, JSON_CODE_DIGITS = 4, JSON_REPLACEMENT = 0xFFFD };

/* The four hexadecimal digits of a \u, or -1. */
static inline int32_t json_scan_code(Scanner *scanner)
{
    int32_t code = 0;
    for (int count = 0; count < JSON_CODE_DIGITS; count++, scanner->next++) {
        char digit = ascii_lower(scanner_peek(scanner, 0));
        if (!ascii_is_digit(digit) && (digit < 'a' || digit > 'f'))
            return -1;
        code = code * 16 + (ascii_is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return code;
}

/* The character that the escape after a backslash means, or -1. */
static inline int32_t json_scan_escape(Scanner *scanner)
{
    enum { FIRST_LOW = 0xDC00, HALF_BITS = 10, FIRST_PAIRED = 0x10000 };
    const char *letters = "\"\\/bfnrt", *meanings = "\"\\/\b\f\n\r\t";
    for (int index = 0; letters[index]; index++)
        if (scan_byte(scanner, letters[index]))
            return meanings[index];
    int32_t code = scan_byte(scanner, 'u') ? json_scan_code(scanner) : -1;
    if (code < FIRST_SURROGATE || code > LAST_SURROGATE)
        return code;
    Scanner after = *scanner;
    int32_t low = scan_byte(&after, '\\') && scan_byte(&after, 'u') ? json_scan_code(&after) : -1;
    if (code >= FIRST_LOW || low < FIRST_LOW || low > LAST_SURROGATE)
        return JSON_REPLACEMENT;
    *scanner = after;
    return FIRST_PAIRED + ((code - FIRST_SURROGATE) << HALF_BITS) + (low - FIRST_LOW);
}

/* Decodes the next byte or escape of a string to at most as many bytes as it takes there. Gives
 * their number, which is 0 at the string's end and at a bad escape. */
static inline int json_scan_piece(Scanner *scanner, char *target)
{
    if (scanner_done(scanner) || *scanner->next == '"')
        return 0;
    if (!scan_byte(scanner, '\\')) {
        *target = *scanner->next++;
        return 1;
    }
    int32_t code_point = json_scan_escape(scanner);
    if (code_point < 0) {
        scanner->next = scanner->end;
        return 0;
    }
    utf8_encode(target, code_point);
    return utf8_size(code_point);
}

/* Moves to the first of eight bytes that has its top bit in `stops`, and says if there was one. The
 * end of the text is one too. Lengths vary, and a loop over bytes would mispredict each. */
static inline bool json_skip_to_stop(Scanner *scanner, uint64_t stops)
{
    stops &= IN_EVERY_BYTE(0x80);
    int64_t step = stops ? bits_trailing_zeros(stops) / 8 : 8, rest = scanner->end - scanner->next;
    scanner->next += step < rest ? step : rest;
    return stops || step >= rest;
}

/* Right up to the first that is equal, in their top bits. */
static inline uint64_t json_bytes_equal(uint64_t word, uint8_t byte)
{
    word ^= IN_EVERY_BYTE(byte);
    return (word - IN_EVERY_BYTE(1)) & ~word;
}

/* Moves past the bytes of a string that stand for themselves, and gives the next, or NUL. */
static inline char json_skip_plain(Scanner *scanner)
{
    uint64_t word;
    do
        word = bytes_word(scanner->next);
    while (!json_skip_to_stop(scanner, json_bytes_equal(word, '"') | json_bytes_equal(word, '\\')));
    return scanner_peek(scanner, 0);
}

static inline bool json_scan_digits(Scanner *scanner)
{
    const char *start = scanner->next;
    uint64_t word;
    do
        word = bytes_word(scanner->next) ^ IN_EVERY_BYTE('0');
    while (!json_skip_to_stop(scanner, (word + IN_EVERY_BYTE(0x80 - 10)) | word));
    return scanner->next > start;
}

/* These two give null for what is none. They are rare, and take a copy so that the scanner can stay
 * in registers. */
static OUT_OF_LINE const char *json_after_escape(Scanner scanner)
{
    return scan_byte(&scanner, '\\') && json_scan_escape(&scanner) >= 0 ? scanner.next : 0;
}

/* NaN and Infinity count, as they do in files. */
static OUT_OF_LINE const char *json_after_word(Scanner scanner)
{
    if (scanner_peek(&scanner, 0) >= 'a' &&
        (scan_word(&scanner, "null") || scan_word(&scanner, "true") ||
         scan_word(&scanner, "false")))
        return scanner.next;
    scan_byte(&scanner, '-');
    return scan_word(&scanner, "nan") || scan_word(&scanner, "infinity") ? scanner.next : 0;
}

static inline bool json_move_to(Scanner *scanner, const char *place)
{
    scanner->next = place ? place : scanner->end;
    return place;
}

/* The rest of a string, after its opening quote. */
SPECIALISED bool json_scan_string(Scanner *scanner)
{
    while (json_skip_plain(scanner) != '"')
        if (!json_move_to(scanner, json_after_escape(*scanner)))
            return false;
    scanner->next++;
    return true;
}

SPECIALISED bool json_scan_scalar(Scanner *scanner)
{
    if (scan_byte(scanner, '"'))
        return json_scan_string(scanner);
    Scanner start = *scanner;
    scan_byte(scanner, '-');
    if (!scan_byte(scanner, '0') && !json_scan_digits(scanner))
        return json_move_to(scanner, json_after_word(start));
    if (scan_byte(scanner, '.') && !json_scan_digits(scanner))
        return false;
    if (ascii_lower(scanner_peek(scanner, 0)) != 'e')
        return true;
    scanner->next++;
    scan_sign(scanner);
    return json_scan_digits(scanner);
}

/* Moves past any spaces, and gives the next byte, or NUL. */
static inline char json_peek(Scanner *scanner)
{
    for (; !scanner_done(scanner); scanner->next++)
        if (*scanner->next > ' ' || !ascii_is_space(*scanner->next))
            return *scanner->next;
    return 0;
}

static inline bool json_scan_mark(Scanner *scanner, char mark)
{
    if (json_peek(scanner) != mark)
        return false;
    scanner->next++;
    return true;
}

SPECIALISED bool json_scan_key(Scanner *scanner)
{
    return json_scan_mark(scanner, '"') && json_scan_string(scanner) &&
           json_scan_mark(scanner, ':');
}

/* Moves past one whole value. A GPU has no recursion, so each open level is a bit: 1 for an object.
 */
SPECIALISED bool json_scan_value(Scanner *scanner, int depth_limit)
{
    uint64_t objects = 0;
    for (int depth = 0;;) {
        if (objects & 1 && !json_scan_key(scanner))
            return false;
        char first = json_peek(scanner);
        bool opens = first == '{' || first == '[';
        scanner->next += opens;
        if (!opens) {
            if (!json_scan_scalar(scanner))
                return false;
        } else if (!json_scan_mark(scanner, first == '{' ? '}' : ']')) {
            if (++depth > depth_limit)
                return false;
            objects = objects << 1 | (first == '{');
            continue;
        }
        for (; depth > 0 && !json_scan_mark(scanner, ','); depth--, objects >>= 1)
            if (!json_scan_mark(scanner, objects & 1 ? '}' : ']'))
                return false;
        if (depth == 0)
            return true;
    }
}

/* Gives the end of the value that begins here, or null. */
static OUT_OF_LINE const char *json_after_value(Scanner scanner, int depth_limit)
{
    return json_scan_value(&scanner, depth_limit) ? scanner.next : 0;
}
