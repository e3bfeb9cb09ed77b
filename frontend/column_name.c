/* Names a result column after its expression, in DuckDB's spelling, so that
 * code which picks columns by name works with either engine. */

#include "frontend/ast.h"
#include "frontend/types.h"
#include "support/names.h"
#include "support/writer.h"

#include <string.h>

/* The functions whose names DuckDB takes for keywords, and so quotes. */
static const char *const quoted_functions[] = {
    "day",     "hour",  "left",   "minute", "month",     "nullif", "position", "quarter",
    "replace", "right", "second", "trim",   "substring", "week",   "year",
};

static void write_expression(Writer *writer, const Ast *node);

/* Writes the items from `first` on. */
static void write_items(Writer *writer, const Ast *node, size_t first, const char *separator)
{
    for (size_t index = first; index < node->items.count; index++) {
        write_string(writer, index > first ? separator : "");
        write_expression(writer, node->items.items[index]);
    }
}

/* Writes `pattern` with each @ replaced by the next item. */
static void write_pattern(Writer *writer, const Ast *node, const char *pattern)
{
    for (size_t next = 0; *pattern; pattern++) {
        if (*pattern == '@')
            write_expression(writer, node->items.items[next++]);
        else
            write_bytes(writer, pattern, 1);
    }
}

static void write_infix(Writer *writer, const Ast *node, const char *symbol)
{
    write_string(writer, "(");
    write_items(writer, node, 0, arena_format(writer->arena, " %s ", symbol));
    write_string(writer, ")");
}

static void write_literal(Writer *writer, const char *text)
{
    write_string(writer, "'");
    for (; *text; text++)
        write_bytes(writer, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    write_string(writer, "'");
}

static const char *comparison_symbol(Function function)
{
    return function == FUNCTION_NOT_EQUAL ? "!=" : function_info[function].name;
}

static void write_case(Writer *writer, const Ast *node)
{
    write_string(writer, "CASE ");
    for (size_t index = 0; index < node->items.count; index += 2) {
        write_string(writer, " WHEN (");
        /* Repeating the subject in each WHEN would make nested names grow exponentially. */
        bool names_subject = node->choice.subject && (index == 0 || !node->choice.subject->depth);
        if (names_subject) {
            write_string(writer, "(");
            write_expression(writer, node->choice.subject);
            write_string(writer, " = ");
        }
        write_expression(writer, node->items.items[index]);
        write_string(writer, names_subject ? ")) THEN (" : ") THEN (");
        write_expression(writer, node->items.items[index + 1]);
        write_string(writer, ")");
    }
    write_string(writer, " ELSE ");
    if (node->choice.otherwise)
        write_expression(writer, node->choice.otherwise);
    else
        write_string(writer, "NULL");
    write_string(writer, " END");
}

static void write_cast(Writer *writer, const Ast *node)
{
    Type type = bind_type(writer->arena, node->cast.type);
    write_format(writer, "%s(", function_info[node->function].name);
    write_expression(writer, node->cast.operand);
    if (type.kind == TYPE_DECIMAL)
        write_format(writer, " AS DECIMAL(%d, %d))", type.precision, type.scale);
    else if (type.kind == TYPE_DATE || type.kind == TYPE_DOUBLE)
        write_format(writer, " AS \"%s\")", type_name(type).text);
    else
        write_format(writer, " AS %s)", type_name(type).text);
}

static void write_call(Writer *writer, const Ast *node)
{
    bool counts_rows = strcmp(node->text, "count") == 0 &&
                       (node->items.count == 0 || node->items.items[0]->kind == AST_STAR);
    if (counts_rows) {
        write_string(writer, "count_star()");
    } else {
        bool coalesces = strcmp(node->text, "coalesce") == 0 || strcmp(node->text, "ifnull") == 0;
        const char *quote =
            is_listed(node->text, quoted_functions, COUNT_OF(quoted_functions)) ? "\"" : "";
        write_format(writer, "%s%s%s%s(%s", node->flags & FLAG_SPELLED ? "main." : "", quote,
                     coalesces ? "COALESCE" : node->text, quote,
                     node->flags & FLAG_DISTINCT ? "DISTINCT " : "");
        write_items(writer, node, 0, ", ");
        write_string(writer, ")");
    }
    if (node->filter) {
        write_string(writer, " FILTER (WHERE ");
        write_expression(writer, node->filter);
        write_string(writer, ")");
    }
}

static void write_subquery(Writer *writer, const Ast *node)
{
    bool negated = node->flags & FLAG_NEGATED;
    if (node->kind == AST_ANY) {
        write_string(writer, negated ? "(NOT (" : "(");
        write_expression(writer, node->subquery.operand);
        write_format(writer, " %s ANY", comparison_symbol(node->function));
    }
    write_string(writer, node->kind == AST_EXISTS ? "EXISTS" : "");
    write_bytes(writer, node->source.bytes, (size_t)node->source.length);
    if (node->kind == AST_ANY)
        write_string(writer, negated ? "))" : ")");
}

static void write_predicate(Writer *writer, const Ast *node)
{
    bool negated = node->flags & FLAG_NEGATED;
    switch (node->kind) {
    case AST_IS_NULL:
        write_pattern(writer, node, negated ? "(@ IS NOT NULL)" : "(@ IS NULL)");
        break;
    case AST_BETWEEN:
        write_pattern(writer, node, negated ? "(NOT (@ BETWEEN @ AND @))" : "(@ BETWEEN @ AND @)");
        break;
    case AST_LIKE:
        if (node->items.count == 2)
            write_infix(writer, node, negated ? "!~~" : "~~");
        else
            write_pattern(writer, node,
                          negated ? "main.not_like_escape(@, @, @)" : "main.like_escape(@, @, @)");
        break;
    case AST_IN:
        write_pattern(writer, node, negated ? "(@ NOT IN (" : "(@ IN (");
        write_items(writer, node, 1, ", ");
        write_string(writer, "))");
        break;
    default:
        if (node->function == FUNCTION_NOT)
            write_pattern(writer, node, "(NOT @)");
        else
            write_infix(writer, node,
                        negated ? "IS DISTINCT FROM" : comparison_symbol(node->function));
    }
}

static void write_expression(Writer *writer, const Ast *node)
{
    switch (node->kind) {
    case AST_NULL: write_string(writer, "NULL"); break;
    case AST_BOOLEAN: write_format(writer, "CAST('%c' AS BOOLEAN)", node->text[0]); break;
    case AST_NUMBER: write_string(writer, node->text); break;
    case AST_STRING: write_literal(writer, node->text); break;
    case AST_PARAMETER: write_format(writer, "$%s", node->text); break;
    case AST_STAR: write_string(writer, "*"); break;
    case AST_COLUMN:
        if (node->qualifier)
            write_format(writer, "%s.", node->qualifier);
        write_string(writer, node->text);
        break;
    case AST_OPERATOR:
        if (node->items.count == 2)
            write_infix(writer, node, node->text);
        else
            write_pattern(writer, node, node->text[0] == '-' ? "-(@)" : "+(@)");
        break;
    case AST_INTERVAL:
        write_pattern(writer, node, "INTERVAL @ ");
        write_string(writer, node->text);
        break;
    case AST_CASE: write_case(writer, node); break;
    case AST_CAST: write_cast(writer, node); break;
    case AST_CALL: write_call(writer, node); break;
    case AST_SUBQUERY:
    case AST_EXISTS:
    case AST_ANY: write_subquery(writer, node); break;
    default: write_predicate(writer, node);
    }
}

const char *ast_column_name(Arena *arena, const Ast *expression)
{
    if (expression->kind == AST_COLUMN)
        return expression->text;
    Writer writer = {.arena = arena};
    write_expression(&writer, expression);
    return writer_string(&writer);
}
