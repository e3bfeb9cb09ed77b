/* SQL text as a list of tokens, and names and strings as SQL spells them. */
#pragma once

#include "include/tqp.h"

typedef struct {
    tqp_token *items; /* from malloc */
    ptrdiff_t count;
} Tokens;

/* The list is empty when out of memory. */
Tokens tokens_of(const char *text, size_t length);
/* A place outside the list holds an empty token of TQP_TOKEN_OTHER. */
tqp_token token_at(Tokens tokens, ptrdiff_t place);
/* Whether it is one of the keywords or symbols, which have spaces between them. */
bool token_is(tqp_token token, const char *words);

/* Whether the name needs no quotes. */
bool is_plain_name(const char *name);

/* These return text from malloc, or null. */

/* The text with each `quote` doubled, between `opening` and `closing`. Any of them may be 0. */
char *spell(const char *text, char quote, char opening, char closing);
/* What a name or a string stands for, closed or not. */
char *unspell(tqp_token token);
