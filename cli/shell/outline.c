#include "cli/shell/outline.h"

Tokens statement_around(Tokens tokens, ptrdiff_t *place)
{
    ptrdiff_t begin = *place, end = *place;
    while (begin > 0 && !token_is(token_at(tokens, begin - 1), ";"))
        begin--;
    while (end < tokens.count && !token_is(token_at(tokens, end), ";"))
        end++;
    *place -= begin;
    return tokens.items ? (Tokens){tokens.items + begin, end - begin} : tokens;
}

static int depth_change(tqp_token token)
{
    return token_is(token, "(") - token_is(token, ")");
}

/* Whether the clause that holds the place, within the same parentheses, is FROM. */
static bool is_in_from_clause(Tokens statement, ptrdiff_t place)
{
    for (int depth = 0; depth <= 0 && place > 0;) {
        tqp_token token = token_at(statement, --place);
        depth += depth_change(token);
        if (depth == 0 && token_is(token, "FROM SELECT WHERE BY SET VALUES WINDOW WITH"))
            return token_is(token, "FROM");
    }
    return false;
}

bool expects_table(Tokens statement, ptrdiff_t place)
{
    tqp_token previous = token_at(statement, place - 1);
    if (token_is(previous, "FROM")) {
        bool is_in_call = token_is(token_at(statement, place - 3), "(") &&
                          !token_is(token_at(statement, place - 2), "SELECT");
        return !is_in_call && !token_is(token_at(statement, place - 2), "DISTINCT");
    }
    return token_is(previous, "JOIN INTO UPDATE TABLE VIEW TRUNCATE DESCRIBE COPY REFERENCES") ||
           (token_is(previous, ",") && is_in_from_clause(statement, place));
}

bool follows_value(Tokens statement, ptrdiff_t place)
{
    tqp_token previous = token_at(statement, place - 1);
    if (token_is(previous, "*"))
        return token_is(token_at(statement, place - 2), "SELECT DISTINCT , .");
    return previous.kind == TQP_TOKEN_NAME || previous.kind == TQP_TOKEN_STRING ||
           (previous.text[0] >= '0' && previous.text[0] <= '9') || token_is(previous, ")");
}

TableReference table_reference_at(Tokens statement, ptrdiff_t place)
{
    if (!expects_table(statement, place))
        return (TableReference){0};
    tqp_token first = token_at(statement, place);
    ptrdiff_t end = token_is(first, "(") ? place : place + 1;
    /* The parentheses after the target of an INSERT are no call. */
    bool may_be_call = token_is(token_at(statement, place - 1), "FROM JOIN ,");
    if (may_be_call && token_is(token_at(statement, end), "(")) {
        int depth = 0;
        do
            depth += depth_change(token_at(statement, end++));
        while (depth > 0 && end < statement.count);
    }
    tqp_token alias = token_at(statement, end + token_is(token_at(statement, end), "AS"));
    return (TableReference){{statement.items + place, end - place},
                            alias.kind == TQP_TOKEN_NAME ? alias : first};
}
