/* The compiled patterns of one thread, and what it needs to run them. */
#pragma once

#include "templates/machine.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* SQL can name the whole match, and the groups 1 to 9. */
enum { REGEX_GROUP_LIMIT = 10 };

typedef struct {
    pcre2_code *code; /* null if the pattern is bad */
    int problem;      /* then PCRE2's code for why */
    uint32_t group_count;
} Regex;

typedef struct RegexCache RegexCache;

/* These two give null for want of memory. */
RegexCache *regex_cache_in(HostCache *host);
/* `options` are PCRE2's. The result lasts until the next call. */
const Regex *regex_compile(RegexCache *cache, Text pattern, uint32_t options);

/* Looks for a match from `offset` on. Returns as pcre2_match does, and sets `groups`
 * to the start and end of each, which are PCRE2_UNSET for one that took no part. */
int regex_search(RegexCache *cache, const Regex *regex, Text text, int64_t offset,
                 const size_t **groups);
