/* The templates of templates/calls/regex.def, which follow DuckDB and RE2.
 *
 * Like any template they must return a value, whatever they are given. A failure
 * is therefore a text: a byte that UTF-8 never uses, and then the message. */

#include "support/arena.h"
#include "support/regex_cache.h"
#include "templates/text.h"

#include <stdio.h>
#include <string.h>

enum { FAILURE_MARK = 0xFF, MESSAGE_BYTES = 256, QUOTED_CHARACTERS = 24 };

/* One call's work on one text. */
typedef struct {
    TextHeap *heap;
    Text text, pattern;
    Text result; /* unless a template says otherwise */

    RegexCache *cache;
    const Regex *regex;
    bool global;
    const size_t *groups;
    int groups_set;
    bool failed;
} Search;

PRINTF_LIKE(2, 3) static bool fail_search(Search *search, const char *format, ...)
{
    char message[MESSAGE_BYTES] = {(char)FAILURE_MARK};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + 1, sizeof message - 1, format, arguments);
    va_end(arguments);
    Text failure = {message, (int64_t)strlen(message)};
    char *target = text_allocate(&search->result, search->heap, failure.length);
    if (target)
        text_append(target, failure);
    search->failed = true;
    return false;
}

static bool fail_with_code(Search *search, const char *fault, int code)
{
    char reason[MESSAGE_BYTES / 2];
    pcre2_get_error_message(code, (PCRE2_UCHAR *)reason, sizeof reason);
    Text start;
    tqp_text_left(&start, &search->pattern, QUOTED_CHARACTERS);
    return fail_search(search, "the regular expression '%.*s%s' %s: %s", (int)start.length,
                       start.bytes, start.length < search->pattern.length ? "..." : "", fault,
                       reason);
}

static bool read_options(Search *search, Text letters, bool may_be_global, uint32_t *options)
{
    for (int64_t offset = 0; offset < letters.length; offset++) {
        char letter = letters.bytes[offset];
        switch (letter) {
        case 'c': *options &= ~PCRE2_CASELESS; break;
        case 'i': *options |= PCRE2_CASELESS; break;
        case 'l': *options |= PCRE2_LITERAL; break;
        case 's': *options |= PCRE2_DOTALL; break;
        case 'm':
        case 'n':
        case 'p': *options &= ~PCRE2_DOTALL; break;
        case 'g': search->global = true; break;
        case ' ':
        case '\t':
        case '\n': break;
        default:
            return fail_search(search, "regular expressions have no option '%.*s'",
                               (int)(utf8_next(letters, offset) - offset), letters.bytes + offset);
        }
    }
    return may_be_global || !search->global ||
           fail_search(search, "the option 'g' is only valid for regexp_replace");
}

static bool compile_pattern(Search *search, uint32_t options)
{
    search->cache = regex_cache_in(search->heap->cache);
    search->regex = search->cache ? regex_compile(search->cache, search->pattern, options) : NULL;
    /* A host's heap takes a request for less than nothing as word that memory has run out. */
    if (!search->regex || search->regex->problem == PCRE2_ERROR_HEAP_FAILED) {
        search->heap->grow(search->heap, -1);
        return false;
    }
    return search->regex->code || fail_with_code(search, "is invalid", search->regex->problem);
}

/* Whether there is a match from `offset` on. Giving up is a failure, and never a "no". */
static bool find_match(Search *search, int64_t offset)
{
    if (!text_may_continue(search->heap))
        return false;
    int outcome = regex_search(search->cache, search->regex, search->text, offset, &search->groups);
    if (outcome < 0)
        return outcome != PCRE2_ERROR_NOMATCH &&
               fail_with_code(search, "needs too much backtracking", outcome);
    search->groups_set = outcome > 0 ? outcome : REGEX_GROUP_LIMIT;
    return true;
}

static Text group_of(const Search *search, int64_t group)
{
    if (group < 0 || group >= search->groups_set || search->groups[2 * group] == PCRE2_UNSET)
        return text_between(empty_text_bytes, 0, 0);
    return text_between(search->text.bytes, (int64_t)search->groups[2 * group],
                        (int64_t)search->groups[2 * group + 1]);
}

/* The result is empty unless the search fails. */
static bool find_first(Search *search, Text letters, uint32_t options)
{
    search->result = text_between(empty_text_bytes, 0, 0);
    return read_options(search, letters, false, &options) && compile_pattern(search, options) &&
           find_match(search, 0);
}

static Text test_text(Search search, Text letters, uint32_t options)
{
    static const char matched[1 + OVERREAD_BYTES] = "y";
    return find_first(&search, letters, options) ? text_between(matched, 0, 1) : search.result;
}

void tqp_regex_find(Text *result, TextHeap *heap, const Text *text, const Text *pattern,
                    const Text *options)
{
    *result = test_text((Search){heap, *text, .pattern = *pattern}, *options, 0);
}

void tqp_regex_match_whole(Text *result, TextHeap *heap, const Text *text, const Text *pattern,
                           const Text *options)
{
    *result = test_text((Search){heap, *text, .pattern = *pattern}, *options,
                        PCRE2_ANCHORED | PCRE2_ENDANCHORED);
}

void tqp_regex_extract(Text *result, TextHeap *heap, const Text *text, const Text *pattern,
                       int32_t group, const Text *options)
{
    Search search = {heap, *text, .pattern = *pattern};
    *result = find_first(&search, *options, 0) ? group_of(&search, group) : search.result;
}

/* A text of unknown length. It grows in the heap's free room, and moves when that runs out. */
typedef struct {
    TextHeap *heap;
    int64_t length;
    bool out_of_room;
} Draft;

static void extend(Draft *draft, Text piece)
{
    TextHeap *heap = draft->heap;
    int64_t needed = draft->length + piece.length;
    if (!draft->out_of_room && (needed > heap->end - heap->next || needed > TEXT_LENGTH_LIMIT)) {
        Text so_far = text_between(heap->next, 0, draft->length);
        draft->out_of_room = !heap->grow(heap, MAX(needed, MIN(2 * needed, TEXT_LENGTH_LIMIT)));
        if (!draft->out_of_room)
            text_append(heap->next, so_far);
    }
    if (draft->out_of_room || piece.length == 0)
        return;
    text_append(heap->next + draft->length, piece);
    draft->length = needed;
}

enum { ESCAPED_BACKSLASH = -1, BAD_ESCAPE = -2 };

/* What follows the backslash at `offset`: a group's number, or one of those two. */
static int read_escape(Text replacement, int64_t offset)
{
    int next = offset + 1 < replacement.length ? (uint8_t)replacement.bytes[offset + 1] : 0;
    return next >= '0' && next <= '9' ? next - '0' : next == '\\' ? ESCAPED_BACKSLASH : BAD_ESCAPE;
}

/* RE2 replaces nothing if a group is missing. A bad escape does the same to a single
 * replacement, and only cuts short those of a global one. */
static bool can_replace(const Search *search, Text replacement)
{
    for (int64_t offset = 0; offset < replacement.length; offset++) {
        if (replacement.bytes[offset] != '\\')
            continue;
        int escape = read_escape(replacement, offset++);
        if (escape > (int)search->regex->group_count || (escape == BAD_ESCAPE && !search->global))
            return false;
    }
    return true;
}

static void write_replacement(Draft *draft, const Search *search, Text replacement)
{
    int64_t start = 0;
    for (int64_t offset = 0; offset < replacement.length; offset++) {
        if (replacement.bytes[offset] != '\\')
            continue;
        extend(draft, text_between(replacement.bytes, start, offset));
        int escape = read_escape(replacement, offset++);
        if (escape == BAD_ESCAPE)
            return;
        extend(draft, group_of(search, escape));
        start = escape == ESCAPED_BACKSLASH ? offset : offset + 1;
    }
    extend(draft, text_between(replacement.bytes, start, replacement.length));
}

/* An empty match that touches the match before it does not count. */
static void replace_matches(Search *search, Text replacement)
{
    Text text = search->text;
    Draft draft = {.heap = search->heap};
    int64_t copied = 0, offset = 0;
    bool replaced = false;
    while (offset <= text.length && !draft.out_of_room && (search->global || !replaced) &&
           find_match(search, offset)) {
        int64_t start = (int64_t)search->groups[0], end = (int64_t)search->groups[1];
        if (replaced && end == copied) {
            offset = utf8_next(text, offset);
            continue;
        }
        extend(&draft, text_between(text.bytes, copied, start));
        write_replacement(&draft, search, replacement);
        copied = offset = end;
        replaced = true;
    }
    if (!replaced || search->failed)
        return;
    extend(&draft, text_between(text.bytes, copied, text.length));
    text_allocate(&search->result, search->heap, draft.out_of_room ? 0 : draft.length);
}

void tqp_regex_replace(Text *result, TextHeap *heap, const Text *text, const Text *pattern,
                       const Text *replacement, const Text *letters)
{
    Search search = {heap, *text, *pattern, .result = *text};
    uint32_t options = 0;
    if (read_options(&search, *letters, true, &options) && compile_pattern(&search, options) &&
        can_replace(&search, *replacement))
        replace_matches(&search, *replacement);
    *result = search.result;
}

void tqp_regex_failure(Text *result, TextHeap *heap, const Text *outcome)
{
    (void)heap;
    bool failed = outcome->length > 0 && (uint8_t)outcome->bytes[0] == FAILURE_MARK;
    *result = text_between(outcome->bytes, failed, failed ? outcome->length : 0);
}
