#include "cli/shell/candidates.h"

#include "cli/shell/tokens.h"
#include "cli/visible.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { LISTED_LIMIT = 100, LIST_SPACING = 2 };

static size_t common_length(const Candidates *candidates, const char *left, const char *right)
{
    size_t length = 0;
    while (left[length] &&
           (candidates->minds_case ? left[length] == right[length]
                                   : strncasecmp(left + length, right + length, 1) == 0))
        length++;
    return length;
}

static bool make_room(Candidates *candidates)
{
    if (candidates->count < candidates->capacity)
        return true;
    size_t capacity = 2 * candidates->capacity + LISTED_LIMIT;
    Candidate *items = reallocarray(candidates->items, capacity, sizeof *items);
    if (items) {
        candidates->items = items;
        candidates->capacity = capacity;
    }
    return items != NULL;
}

/* The editor holds characters, so it cannot take a file's name that is not UTF-8. */
void candidates_offer(Candidates *candidates, CandidateKind kind, const char *word, size_t length)
{
    const char *prefix = candidates->prefix;
    char *copy = prefix ? strndup(word, length) : NULL;
    if (copy && common_length(candidates, prefix, copy) == strlen(prefix) &&
        mbstowcs(NULL, copy, 0) != (size_t)-1 && make_room(candidates))
        candidates->items[candidates->count++] = (Candidate){kind, copy};
    else
        free(copy);
}

static int compare_words(const Candidates *candidates, const Candidate *left,
                         const Candidate *right)
{
    return (candidates->minds_case ? strcmp : strcasecmp)(left->word, right->word);
}

static int compare_candidates(const void *left, const void *right, void *candidates)
{
    int order = compare_words(candidates, left, right);
    return order ? order
                 : (int)((const Candidate *)left)->kind - (int)((const Candidate *)right)->kind;
}

void candidates_settle(Candidates *candidates)
{
    Candidate *items = candidates->items;
    if (candidates->count == 0)
        return;
    qsort_r(items, candidates->count, sizeof *items, compare_candidates, candidates);
    size_t kept = 1;
    for (size_t index = 1; index < candidates->count; index++) {
        Candidate *last = &items[kept - 1];
        if (compare_words(candidates, last, &items[index]) != 0) {
            items[kept++] = items[index];
            continue;
        }
        /* Either a space or a parenthesis may follow a word such as LEFT. */
        if (last->kind == CANDIDATE_KEYWORD && items[index].kind == CANDIDATE_FUNCTION)
            last->kind = CANDIDATE_LITERAL;
        free(items[index].word);
    }
    candidates->count = kept;
}

static char *whole_word(const Candidates *candidates, Candidate only)
{
    char quote = candidates->quote;
    if (quote && (only.kind == CANDIDATE_FOLDER || candidates->is_closed))
        return spell(only.word, quote, 0, 0);
    if (quote)
        return spell(only.word, quote, 0, quote);
    switch (only.kind) {
    case CANDIDATE_KEYWORD: return spell(only.word, 0, 0, ' ');
    case CANDIDATE_FUNCTION: return spell(only.word, 0, 0, '(');
    case CANDIDATE_NAME:
        return is_plain_name(only.word) ? strdup(only.word) : spell(only.word, '"', '"', '"');
    default: return strdup(only.word);
    }
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static bool is_one_word(const char *text)
{
    Tokens tokens = tokens_of(text, strlen(text));
    tqp_token first = token_at(tokens, 0);
    free(tokens.items);
    return is_plain_name(text) || (first.kind == TQP_TOKEN_KEYWORD && first.length == strlen(text));
}

char *candidates_replacement(const Candidates *candidates)
{
    if (candidates->count == 0)
        return NULL;
    Candidate first = candidates->items[0], last = candidates->items[candidates->count - 1];
    if (candidates->count == 1)
        return whole_word(candidates, first);
    size_t length = common_length(candidates, first.word, last.word);
    while (length > 0 && continues_character(first.word[length]))
        length--;
    char *common = length > strlen(candidates->prefix) ? strndup(first.word, length) : NULL;
    if (!common)
        return NULL;
    bool opens_quote = !candidates->quote && first.kind == CANDIDATE_NAME && !is_one_word(common);
    char *spelled =
        opens_quote ? spell(common, '"', '"', 0) : spell(common, candidates->quote, 0, 0);
    free(common);
    return spelled;
}

static int64_t print_word(FILE *terminal, Candidate candidate, int64_t room)
{
    return print_visibly(terminal, candidate.word, strlen(candidate.word), "", room);
}

void candidates_list(const Candidates *candidates, FILE *terminal)
{
    size_t count = MIN(candidates->count, LISTED_LIMIT);
    int64_t room = terminal_width(terminal), widest = 0;
    for (size_t index = 0; index < count; index++) {
        int64_t width = print_word(NULL, candidates->items[index], room);
        widest = MAX(widest, width);
    }
    size_t columns = (size_t)((room + LIST_SPACING) / (widest + LIST_SPACING));
    size_t rows = (count + columns - 1) / columns;
    for (size_t row = 0; row < rows; row++) {
        for (size_t index = row; index < count; index += rows) {
            int64_t width = print_word(terminal, candidates->items[index], room);
            print_repeated(terminal, " ", index + rows < count ? widest + LIST_SPACING - width : 0);
        }
        fputc('\n', terminal);
    }
    if (count < candidates->count)
        fprintf(terminal, "and %s more\n", in_thousands((int64_t)(candidates->count - count)).text);
}

void candidates_release(Candidates *candidates)
{
    for (size_t index = 0; index < candidates->count; index++)
        free(candidates->items[index].word);
    free(candidates->items);
    free(candidates->prefix);
}
