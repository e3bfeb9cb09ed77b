/* Text as a terminal shows it. Data, names and paths may hold characters that a terminal would
 * obey. Those are written as escapes, such as \n, \x1b and \u202e, and so is each byte that is not
 * UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* One character, ready to be printed. */
typedef struct {
    int32_t code;    /* negative for a byte that is not UTF-8 */
    size_t length;   /* in the text */
    int width;       /* in a terminal's columns, with any escape */
    char escape[12]; /* empty if the character stands for itself */
} Glyph;

/* The first character of a text that is not empty. Those in `special` take a backslash. */
Glyph glyph_at(const char *text, size_t length, const char *special);

/* Prints as much of the text as fits in `room` columns, unless `stream` is null, and returns the
 * width of that much. */
int64_t print_visibly(FILE *stream, const char *text, size_t length, const char *special,
                      int64_t room);
/* Prints lines. On a terminal, only their breaks and tabs are left for it to obey. */
void print_lines(FILE *stream, const char *text);
void print_repeated(FILE *stream, const char *text, int64_t count);

typedef struct {
    char text[32];
} Digits;

/* A count such as 1,234,567. */
Digits in_thousands(int64_t count);

bool is_terminal(FILE *stream);
/* Whether it is a terminal that obeys escape sequences. */
bool is_smart_terminal(FILE *stream);
/* In columns, as it is now; 80 if that is not known. */
int terminal_width(FILE *stream);
