/* Each thread compiles a pattern when it first meets it, and nothing is shared.
 * When a thread knows PATTERN_LIMIT patterns it forgets them all. */

#include "support/regex_cache.h"

#include "support/regex_syntax.h"
#include "templates/hash.h"

#include <stdlib.h>
#include <string.h>

enum { PATTERN_LIMIT = 1024, SLOT_COUNT = 2 * PATTERN_LIMIT };
/* The stack takes memory only as far as a match uses it. */
enum { FIRST_STACK_BYTES = 32 << 10, LARGEST_STACK_BYTES = 64 << 20 };
/* Backtracking can take exponential time, so a match may take only this many steps. */
enum { LEAST_STEPS = 10000000, STEPS_PER_BYTE = 16 };

typedef struct {
    Regex regex;
    uint32_t options;
    int64_t length;
    char pattern[];
} Entry;

struct RegexCache {
    pcre2_compile_context *compiling;
    pcre2_match_context *matching;
    pcre2_jit_stack *stack; /* null where there is no JIT */
    pcre2_match_data *match;
    int count;
    Entry *slots[SLOT_COUNT];
};

static void forget_patterns(RegexCache *cache)
{
    for (Entry **slot = cache->slots; slot < cache->slots + SLOT_COUNT; slot++) {
        if (*slot)
            pcre2_code_free((*slot)->regex.code);
        free(*slot);
        *slot = NULL;
    }
    cache->count = 0;
}

static void destroy_cache(void *contents)
{
    RegexCache *cache = contents;
    forget_patterns(cache);
    pcre2_match_data_free(cache->match);
    pcre2_jit_stack_free(cache->stack);
    pcre2_match_context_free(cache->matching);
    pcre2_compile_context_free(cache->compiling);
    free(cache);
}

static RegexCache *create_cache(void)
{
    RegexCache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->compiling = pcre2_compile_context_create(NULL);
    cache->matching = pcre2_match_context_create(NULL);
    cache->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, LARGEST_STACK_BYTES, NULL);
    cache->match = pcre2_match_data_create(REGEX_GROUP_LIMIT, NULL);
    if (!cache->compiling || !cache->matching || !cache->match) {
        destroy_cache(cache);
        return NULL;
    }
    pcre2_set_newline(cache->compiling, PCRE2_NEWLINE_LF);
    pcre2_jit_stack_assign(cache->matching, NULL, cache->stack);
    pcre2_set_heap_limit(cache->matching, LARGEST_STACK_BYTES >> 10);
    return cache;
}

RegexCache *regex_cache_in(HostCache *host)
{
    if (!host->contents)
        *host = (HostCache){create_cache(), destroy_cache};
    return host->contents;
}

static Regex compile_translated(const RegexCache *cache, Text pattern, uint32_t options)
{
    Regex regex = {0};
    PCRE2_SIZE offset;
    regex.code = pcre2_compile((PCRE2_SPTR)pattern.bytes, (PCRE2_SIZE)pattern.length,
                               options | PCRE2_UTF, &regex.problem, &offset, cache->compiling);
    if (regex.code) {
        pcre2_pattern_info(regex.code, PCRE2_INFO_CAPTURECOUNT, &regex.group_count);
        /* A pattern that the JIT does not take is interpreted. */
        (void)pcre2_jit_compile(regex.code, PCRE2_JIT_COMPLETE);
    }
    return regex;
}

static Regex compile(const RegexCache *cache, Text pattern, uint32_t options)
{
    if (options & PCRE2_LITERAL)
        return compile_translated(cache, pattern, options & ~PCRE2_DOTALL);
    char *translated = malloc(REGEX_GROWTH * (size_t)pattern.length + 1);
    if (!translated)
        return (Regex){.problem = PCRE2_ERROR_HEAP_FAILED};
    size_t length = regex_translate(pattern, translated);
    Regex regex = compile_translated(cache, (Text){translated, (int64_t)length},
                                     options | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                                         PCRE2_NEVER_BACKSLASH_C);
    free(translated);
    return regex;
}

static bool is_entry_for(const Entry *entry, Text pattern, uint32_t options)
{
    return entry->options == options && entry->length == pattern.length &&
           memcmp(entry->pattern, pattern.bytes, (size_t)pattern.length) == 0;
}

/* The slot that has the pattern, or else the empty one where it belongs. */
static Entry **find_slot(RegexCache *cache, Text pattern, uint32_t options)
{
    size_t slot = hash_text(options, pattern) % SLOT_COUNT;
    while (cache->slots[slot] && !is_entry_for(cache->slots[slot], pattern, options))
        slot = (slot + 1) % SLOT_COUNT;
    return &cache->slots[slot];
}

const Regex *regex_compile(RegexCache *cache, Text pattern, uint32_t options)
{
    const Entry *known = *find_slot(cache, pattern, options);
    if (known)
        return &known->regex;
    if (cache->count == PATTERN_LIMIT)
        forget_patterns(cache);

    Entry *entry = malloc(sizeof *entry + (size_t)pattern.length);
    if (!entry)
        return NULL;
    *entry = (Entry){compile(cache, pattern, options), options, pattern.length};
    memcpy(entry->pattern, pattern.bytes, (size_t)pattern.length);
    *find_slot(cache, pattern, options) = entry;
    cache->count++;
    return &entry->regex;
}

int regex_search(RegexCache *cache, const Regex *regex, Text text, int64_t offset,
                 const size_t **groups)
{
    int64_t steps = LEAST_STEPS + STEPS_PER_BYTE * text.length;
    pcre2_set_match_limit(cache->matching, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
    *groups = pcre2_get_ovector_pointer(cache->match);
    return pcre2_match(regex->code, (PCRE2_SPTR)text.bytes, (PCRE2_SIZE)text.length,
                       (PCRE2_SIZE)offset, PCRE2_NO_UTF_CHECK, cache->match, cache->matching);
}
