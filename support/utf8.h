/* Checks text from outside, which the templates then take to be valid. */
#pragma once

#include "templates/utf8_check.h"

/* Reads nothing past the text's end. */
bool is_valid_utf8(Text text);
bool is_ascii(Text text);
