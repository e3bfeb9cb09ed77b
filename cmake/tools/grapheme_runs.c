/* Prints the grapheme class of every code point, as the table of runs that
 * templates/text_reverse.c searches. */

#include "templates/grapheme.h"
#include "templates/limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

/* Older releases of utf8proc do not know which scripts write conjuncts. They are
 * Devanagari, Bengali, Gujarati, Oriya, Telugu and Malayalam. */
static const int32_t viramas[] = {0x94D, 0x9CD, 0xACD, 0xB4D, 0xC4D, 0xD4D};
static const struct {
    int32_t first, last;
} consonants[] = {{0x915, 0x939}, {0x958, 0x95F}, {0x978, 0x97F}, {0x995, 0x9B9}, {0x9DC, 0x9DF},
                  {0x9F0, 0x9F1}, {0xA95, 0xAB9}, {0xAF9, 0xAF9}, {0xB15, 0xB39}, {0xB5C, 0xB5F},
                  {0xB71, 0xB71}, {0xC15, 0xC39}, {0xC58, 0xC5A}, {0xD15, 0xD3A}};

static GraphemeClass extending_class(int32_t code_point)
{
    for (size_t index = 0; index < sizeof viramas / sizeof viramas[0]; index++)
        if (code_point == viramas[index])
            return GRAPHEME_VIRAMA;
    return utf8proc_get_property(code_point)->combining_class ? GRAPHEME_COMBINING
                                                              : GRAPHEME_EXTEND;
}

static GraphemeClass plain_class(int32_t code_point)
{
    for (size_t index = 0; index < sizeof consonants / sizeof consonants[0]; index++)
        if (code_point >= consonants[index].first && code_point <= consonants[index].last &&
            utf8proc_category(code_point) == UTF8PROC_CATEGORY_LO)
            return GRAPHEME_CONSONANT;
    return GRAPHEME_OTHER;
}

static GraphemeClass class_of(int32_t code_point)
{
    switch (utf8proc_get_property(code_point)->boundclass) {
    case UTF8PROC_BOUNDCLASS_CR:
    case UTF8PROC_BOUNDCLASS_LF:
    case UTF8PROC_BOUNDCLASS_CONTROL: return GRAPHEME_CONTROL;
    case UTF8PROC_BOUNDCLASS_PREPEND: return GRAPHEME_PREPEND;
    case UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC: return GRAPHEME_PICTOGRAPH;
    case UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR: return GRAPHEME_FLAG_HALF;
    case UTF8PROC_BOUNDCLASS_L: return GRAPHEME_HANGUL_LEADING;
    case UTF8PROC_BOUNDCLASS_V: return GRAPHEME_HANGUL_VOWEL;
    case UTF8PROC_BOUNDCLASS_T: return GRAPHEME_HANGUL_TRAILING;
    case UTF8PROC_BOUNDCLASS_LV:
    case UTF8PROC_BOUNDCLASS_LVT: return GRAPHEME_HANGUL_SYLLABLE;
    case UTF8PROC_BOUNDCLASS_SPACINGMARK: return GRAPHEME_SPACING_MARK;
    case UTF8PROC_BOUNDCLASS_EXTEND: return extending_class(code_point);
    case UTF8PROC_BOUNDCLASS_ZWJ: return GRAPHEME_JOINER;
    default: return plain_class(code_point);
    }
}

int main(void)
{
    printf("/* Generated from Unicode %s. */\n", utf8proc_unicode_version());
    printf("CONSTANT_TABLE int32_t grapheme_runs[] = {\n");
    for (int32_t code_point = 0; code_point <= LAST_CODE_POINT; code_point++)
        if (code_point == 0 || class_of(code_point) != class_of(code_point - 1))
            printf("    0x%X,\n", code_point << GRAPHEME_CLASS_BITS | class_of(code_point));
    printf("};\n");
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
