#include "cli/shell/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void write_token(void *stream, tqp_token token)
{
    fwrite(&token, sizeof token, 1, stream);
}

Tokens tokens_of(const char *text, size_t length)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return (Tokens){0};
    bool is_whole =
        tqp_tokenize(text, length, write_token, stream, NULL) == TQP_OK && !ferror(stream);
    is_whole = fclose(stream) == 0 && is_whole && bytes;
    return (Tokens){(void *)bytes, is_whole ? (ptrdiff_t)(size / sizeof(tqp_token)) : 0};
}

tqp_token token_at(Tokens tokens, ptrdiff_t place)
{
    return place >= 0 && place < tokens.count ? tokens.items[place]
                                              : (tqp_token){TQP_TOKEN_OTHER, "", 0};
}

bool token_is(tqp_token token, const char *words)
{
    size_t length = strcspn(words, " ");
    if (token.kind != TQP_TOKEN_KEYWORD && token.kind != TQP_TOKEN_OTHER)
        return false;
    return (token.length == length && strncasecmp(token.text, words, length) == 0) ||
           (words[length] && token_is(token, words + length + 1));
}

bool is_plain_name(const char *name)
{
    Tokens tokens = tokens_of(name, strlen(name));
    tqp_token first = token_at(tokens, 0);
    free(tokens.items);
    return first.kind == TQP_TOKEN_NAME && first.length == strlen(name) && name[0] != '"';
}

char *spell(const char *text, char quote, char opening, char closing)
{
    char *spelled = calloc(2 * strlen(text) + sizeof "''", 1), *next = spelled;
    if (!spelled)
        return NULL;
    if (opening)
        *next++ = opening;
    for (; *text; text++) {
        if (*text == quote)
            *next++ = quote;
        *next++ = *text;
    }
    *next = closing;
    return spelled;
}

char *unspell(tqp_token token)
{
    if (token.length == 0 || !strchr("'\"", token.text[0]))
        return strndup(token.text, token.length);
    char *text = calloc(token.length, 1), *next = text;
    size_t end = token.length - (token.kind != TQP_TOKEN_UNCLOSED);
    for (size_t at = 1; text && at < end; at += token.text[at] == token.text[0] ? 2 : 1)
        *next++ = token.text[at];
    return text;
}
