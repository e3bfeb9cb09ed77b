/* The words that could stand at the cursor, and what Tab makes of them. A word for which there is
 * no memory is not offered. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Of words that are spelled alike, the earliest kind is kept. */
typedef enum {
    CANDIDATE_NAME,     /* is quoted if need be */
    CANDIDATE_LITERAL,  /* is inserted as it is */
    CANDIDATE_FOLDER,   /* leaves its string open */
    CANDIDATE_KEYWORD,  /* is followed by a space */
    CANDIDATE_FUNCTION, /* is followed by a parenthesis */
} CandidateKind;

typedef struct {
    CandidateKind kind;
    char *word;
} Candidate;

/* A zeroed one has none. */
typedef struct {
    char *prefix;   /* from malloc: what has been typed of the word, without its quoting */
    size_t typed;   /* the bytes that this takes before the cursor */
    char quote;     /* that has been opened before those, or 0 */
    bool is_closed; /* that quote, just behind the cursor */
    bool minds_case;

    Candidate *items;
    size_t count, capacity;
} Candidates;

/* Adds a copy of the word, if it starts with the prefix. */
void candidates_offer(Candidates *candidates, CandidateKind kind, const char *word, size_t length);
/* Sorts them and drops those that repeat, as the next two require. */
void candidates_settle(Candidates *candidates);
/* The text, from malloc, to put in place of what was typed. Null if they agree on nothing more. */
char *candidates_replacement(const Candidates *candidates);
void candidates_list(const Candidates *candidates, FILE *terminal);
void candidates_release(Candidates *candidates);
