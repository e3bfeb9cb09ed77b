/* What can be told of an unfinished statement from its tokens alone. These are guesses, which
 * serve only to choose what Tab offers. */
#pragma once

#include "cli/shell/tokens.h"

/* The statement that a place belongs to. The place is made relative to it. */
Tokens statement_around(Tokens tokens, ptrdiff_t *place);

/* Whether a table is named there. */
bool expects_table(Tokens statement, ptrdiff_t place);
/* Whether a value ends just before, so that no name or call can follow. */
bool follows_value(Tokens statement, ptrdiff_t place);

/* A table, a file, a call or a subquery that a statement reads. */
typedef struct {
    Tokens tokens;  /* a part of the statement's; none if there is no such thing at that place */
    tqp_token name; /* its alias, or else its first token */
} TableReference;

TableReference table_reference_at(Tokens statement, ptrdiff_t place);
