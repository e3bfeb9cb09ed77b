/* A query's result as the sqllogictest format prints it. */
#pragma once

#include "record.h"
#include "tqp.h"

enum { HASH_SIZE = 80 };

typedef struct {
    char *text;           /* a row a line, with tabs between its values */
    char hash[HASH_SIZE]; /* "N values hashing to H" */
} Answer;

/* The result has a column for each of `letters`. The caller frees `text`. */
Answer answer_from_result(tqp_result *result, const char *letters, SortMode sort);
/* `expected` is a hash, or values with a line break or a tab between them. */
bool answer_matches(const Answer *answer, const char *expected);
