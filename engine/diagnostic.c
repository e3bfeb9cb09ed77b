/* Renders an error under the line that caused it:
 *
 *     revenue.sql:3:7: error: table "sales" has no column "sold_o"
 *       3 | WHERE sold_o < DATE '1995-01-01'
 *         |       ^~~~~~
 *     hint: did you mean "sold_on"?
 *
 * The column counts characters, while the caret is placed by their widths on a
 * terminal. Nothing here allocates, since the error may be a lack of memory. */

#include "engine/diagnostic.h"

#include "support/arena.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

_Static_assert(TQP_ERROR_INTERNAL == (tqp_status)ERROR_INTERNAL, "statuses are the kinds of error");

/* A long line is cut to this many characters around the caret. */
enum { SHOWN_BEFORE = 60, SHOWN_IN_ALL = 120, SHOWN_NAME_BYTES = 512 };

typedef struct {
    char *next, *end;
} Page;

PRINTF_LIKE(2, 3) static void print(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(page->next, (size_t)(page->end - page->next), format, arguments);
    va_end(arguments);
    page->next += MIN(length, page->end - page->next - 1);
}

typedef struct {
    int bytes, width;
    const char *stand_in; /* for one that a terminal would obey or mangle */
} Character;

static Character character_at(const char *at, const char *end)
{
    int32_t code;
    int bytes = (int)utf8proc_iterate((const uint8_t *)at, end - at, &code);
    if (bytes < 1)
        return (Character){1, 1, "?"};
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
        return (Character){bytes, 1, " "};
    return (Character){bytes, utf8proc_charwidth(code), NULL};
}

/* Returns the width of what it printed. */
static int print_visibly(Page *page, const char *begin, const char *end)
{
    int width = 0;
    while (begin < end) {
        Character character = character_at(begin, end);
        if (character.stand_in)
            print(page, "%s", character.stand_in);
        else
            print(page, "%.*s", character.bytes, begin);
        width += character.width;
        begin += character.bytes;
    }
    return width;
}

static void print_line(Page *page, const char *label, const char *text)
{
    print(page, "%s: ", label);
    print_visibly(page, text, text + strlen(text));
    print(page, "\n");
}

static const char *skip_characters(const char *at, const char *end, int count)
{
    for (; count > 0 && at < end; count--)
        at += character_at(at, end).bytes;
    return at;
}

/* The marked text, cut to its first line. */
typedef struct {
    const char *line_begin, *begin, *end, *line_end;
    int32_t line, column;
} Place;

static Place locate(const tqp_script *script, Span span)
{
    const char *text = script->text, *text_end = text + script->length;
    Place place = {text, text + MIN((size_t)span.begin, script->length), .line = 1, .column = 1};
    for (const char *at = text; at < place.begin; at += character_at(at, text_end).bytes) {
        place.column++;
        if (*at == '\n') {
            place.line++;
            place.column = 1;
            place.line_begin = at + 1;
        }
    }
    place.line_end = place.begin;
    while (place.line_end < text_end && *place.line_end != '\n' && *place.line_end != '\r')
        place.line_end++;
    place.end = place.begin + MIN(MAX(span.end - span.begin, 0), place.line_end - place.begin);
    return place;
}

static void print_excerpt(Page *page, Place place)
{
    const char *first =
        skip_characters(place.line_begin, place.begin, place.column - 1 - SHOWN_BEFORE);
    const char *last = skip_characters(first, place.line_end, SHOWN_IN_ALL);
    const char *marked_end = MIN(place.end, last);
    const char *opening = first > place.line_begin ? "..." : "";

    print(page, "%3d | %s", place.line, opening);
    int indent = (int)strlen(opening) + print_visibly(page, first, place.begin);
    int marked = print_visibly(page, place.begin, marked_end);
    print_visibly(page, marked_end, last);
    print(page, "%s\n", last < place.line_end ? "..." : "");

    print(page, "%*s | %*s^", snprintf(NULL, 0, "%3d", place.line), "", indent, "");
    for (; marked > 1; marked--)
        print(page, "~");
    print(page, "\n");
}

static void render(const Error *error, const tqp_script *script, tqp_error *out)
{
    Page page = {out->text, out->text + sizeof out->text};
    if (!script || (error->span.begin == 0 && error->span.end == 0)) {
        print_line(&page, "error", error->message);
    } else {
        Place place = locate(script, error->span);
        const char *name = script->name ? script->name : "<sql>";
        out->line = place.line;
        out->column = place.column;
        print_visibly(&page, name, name + strnlen(name, SHOWN_NAME_BYTES));
        print(&page, ":%d:%d: ", place.line, place.column);
        print_line(&page, "error", error->message);
        print_excerpt(&page, place);
    }
    if (error->hint[0])
        print_line(&page, "hint", error->hint);
}

tqp_status publish_error(const Error *error, const tqp_script *script, tqp_error *out)
{
    if (out) {
        *out = (tqp_error){.kind = (tqp_status)error->kind};
        snprintf(out->message, sizeof out->message, "%s", error->message);
        snprintf(out->hint, sizeof out->hint, "%s", error->hint);
        render(error, script, out);
    }
    return (tqp_status)error->kind;
}
