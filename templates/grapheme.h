/* The classes by which Unicode's annex 29 cuts text into grapheme clusters,
 * which are what a reader takes for characters. */
#pragma once

typedef enum {
    GRAPHEME_OTHER,
    GRAPHEME_CONTROL,
    GRAPHEME_PREPEND,
    GRAPHEME_PICTOGRAPH,
    GRAPHEME_FLAG_HALF,
    GRAPHEME_CONSONANT, /* of an Indic script that writes conjuncts */

    GRAPHEME_HANGUL_LEADING,
    GRAPHEME_HANGUL_VOWEL,
    GRAPHEME_HANGUL_TRAILING,
    GRAPHEME_HANGUL_SYLLABLE, /* with or without a trailing consonant */

    /* The rest attach to what comes before them. */
    GRAPHEME_SPACING_MARK,
    GRAPHEME_EXTEND,
    GRAPHEME_COMBINING, /* extends, and leaves a conjunct open */
    GRAPHEME_VIRAMA,    /* the same, and links two consonants */
    GRAPHEME_JOINER,    /* the same, and links two pictographs */
} GraphemeClass;

/* A row of the table of classes is the first code point of a run, above this many bits of class. */
enum { GRAPHEME_CLASS_BITS = 4 };
