/* The calls on text that are more than a row of ir/functions/text.def. */

#include "frontend/vocabulary.h"

static Expression *concatenate(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    FOR_EACH (argument, arguments)
        arguments.items[argument_index] = convert(arena, argument, TYPE(TEXT));
    return try_overloads(arena, name, arguments, span);
}

/* Skips NULLs. The tree is balanced, so that a long list is not a deep one. */
static Expression *concat(Arena *arena, const char *name, ExpressionList arguments, Span span)
{
    if (arguments.count == 0)
        return NULL;
    if (arguments.count == 1)
        return operate(arena, "coalesce", convert(arena, arguments.items[0], TYPE(TEXT)),
                       text_constant(arena, ""), span);
    size_t half = arguments.count / 2;
    ExpressionList front = {.items = arguments.items, .count = half};
    ExpressionList back = {.items = arguments.items + half, .count = arguments.count - half};
    return operate(arena, "||", concat(arena, name, front, span), concat(arena, name, back, span),
                   span);
}

static const NamedRule rules[] = {
    {"||", concatenate, "T, T -> TEXT", "a || b: Both as text, joined"},
    {"concat", concat, "T, ... -> TEXT", "concat(x, ...): Those that are not NULL as text, joined"},
    {0},
};

static const Synonym synonyms[] = {
    {"btrim", "trim"},
    {"char_length", "length"},
    {"character_length", "length"},
    {"instr", "strpos"},
    {"lcase", "lower"},
    {"len", "length"},
    {"octet_length", "strlen"},
    {"position", "strpos"},
    {"prefix", "starts_with"},
    {"substr", "substring"},
    {"suffix", "ends_with"},
    {"ucase", "upper"},
    {0},
};

static const char *const unsupported[] = {
    "ascii",  "chr",     "concat_ws",      "format",         "lpad",
    "md5",    "printf",  "regexp_extract", "regexp_matches", "regexp_replace",
    "repeat", "reverse", "rpad",           "split_part",     "translate",
    NULL};

const Vocabulary text_vocabulary = {rules, synonyms, unsupported};
