/* Turns users' names into identifiers: letters, digits and underscores, short,
 * and distinct within a scope. Nothing in one can end a comment or a string. */
#pragma once

#include "support/arena.h"

typedef struct NameUse NameUse;

/* A zeroed scope with an arena is empty. */
typedef struct {
    Arena *arena;
    NameUse *buckets[64];
} NameScope;

/* An identifier like `name` that the scope has not given out before. */
const char *scope_claim(NameScope *scope, const char *name);
