/* Checks text from outside, which the templates then take to be valid. */
#pragma once

#include "templates/machine.h"

/* The length of the character at the front, or 0 if it is cut short, longer
 * than it need be, a surrogate, or past the last code point. */
int utf8_character_length(const uint8_t *bytes, int64_t available);
/* Reads nothing past the text's end. */
bool is_valid_utf8(Text text);
