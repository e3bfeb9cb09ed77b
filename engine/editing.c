/* What an editor asks of the library: the tokens of a text, and the words that it could use. */

#include "engine/diagnostic.h"
#include "engine/job.h"

_Static_assert(TQP_TOKEN_UNCLOSED == (tqp_token_kind)LEXICAL_UNCLOSED, "the kinds are the same");

typedef struct {
    const char *text;
    size_t length;
    void (*on_token)(void *context, tqp_token token);
    void *context;
} Tokenizing;

static void visit_tokens(Arena *arena, void *context)
{
    const Tokenizing *work = context;
    SourceTokens tokens = list_tokens(arena, work->text, work->length);
    FOR_EACH (token, tokens)
        work->on_token(work->context,
                       (tqp_token){(tqp_token_kind)token.kind, work->text + token.span.begin,
                                   (size_t)(token.span.end - token.span.begin)});
}

tqp_status tqp_tokenize(const char *text, size_t length,
                        void (*on_token)(void *context, tqp_token token), void *context,
                        tqp_error *error)
{
    Arena arena = {0};
    Error failure;
    bool visited =
        arena_try(&arena, &failure, visit_tokens, &(Tokenizing){text, length, on_token, context});
    arena_release(&arena);
    return visited ? TQP_OK : publish_error(&failure, NULL, error);
}

typedef struct {
    const Catalog *catalog;
    void (*on_word)(void *context, tqp_word_kind kind, const char *word);
    void *context;
} Listing;

static void visit_names(const Listing *listing, tqp_word_kind kind, NameList names)
{
    FOR_EACH (name, names)
        listing->on_word(listing->context, kind, name);
}

static void visit_words(Arena *arena, void *context)
{
    const Listing *listing = context;
    const Catalog *catalog = listing->catalog;
    visit_names(listing, TQP_WORD_KEYWORD, keyword_names(arena));
    visit_names(listing, TQP_WORD_TYPE, known_type_names(arena));
    visit_names(listing, TQP_WORD_FUNCTION, function_names(arena));
    visit_names(listing, TQP_WORD_FUNCTION, catalog_names(catalog, SHELF_MACROS, arena));
    visit_names(listing, TQP_WORD_TABLE, catalog_names(catalog, SHELF_TABLES, arena));
    visit_names(listing, TQP_WORD_TABLE_FUNCTION, table_function_names(arena));
    visit_names(listing, TQP_WORD_TABLE_FUNCTION,
                catalog_names(catalog, SHELF_TABLE_MACROS, arena));
}

tqp_status tqp_list_words(tqp_connection *connection,
                          void (*on_word)(void *context, tqp_word_kind kind, const char *word),
                          void *context, tqp_error *error)
{
    Arena arena = {0};
    Error failure;
    bool visited = arena_try(&arena, &failure, visit_words,
                             &(Listing){&connection->catalog, on_word, context});
    arena_release(&arena);
    return visited ? TQP_OK : publish_error(&failure, NULL, error);
}
