#include "runtime/api/report.h"

#include "support/arena.h"
#include "support/utf8.h"

#include <stdio.h>
#include <string.h>

_Static_assert(TQP_ERROR_INTERNAL == (tqp_status)ERROR_INTERNAL, "statuses are the kinds of error");

enum { LINE_BYTES = 800 };

void page_print(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(page->next, (size_t)(page->end - page->next), format, arguments);
    va_end(arguments);
    page->next += MIN(length, page->end - page->next - 1);
}

/* The control characters are those below U+0020, and U+007F to U+009F. */
Character character_at(const char *at, const char *end)
{
    const uint8_t *bytes = (const uint8_t *)at;
    int length = utf8_character_length(bytes, end - at);
    if (length == 0)
        return (Character){1, "?"};
    bool is_control = bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
    return (Character){length, is_control ? " " : NULL};
}

void page_print_visibly(Page *page, const char *begin, const char *end)
{
    while (begin < end) {
        Character character = character_at(begin, end);
        if (character.stand_in)
            page_print(page, "%s", character.stand_in);
        else
            page_print(page, "%.*s", character.bytes, begin);
        begin += character.bytes;
    }
}

void page_print_line(Page *page, const char *label, const char *text)
{
    if (text[0] == '\0')
        return;
    page_print(page, "%s: ", label);
    /* Escapes are longer than what they stand for, and must leave room for the other lines. */
    const char *end = text + strlen(text),
               *limit = page->next + MIN(page->end - page->next, LINE_BYTES);
    for (int bytes; text < end && page->next < limit; text += bytes) {
        Character character = character_at(text, end);
        bytes = character.bytes;
        if (character.stand_in && !strchr("\t\n\r", *text))
            page_print(page, bytes == 1 ? "\\x%02x" : "\\u%04x", (unsigned char)text[bytes - 1]);
        else
            page_print_visibly(page, text, text + bytes);
    }
    page_print(page, "\n");
}

tqp_status report_error(const Error *error, tqp_error *out)
{
    if (out) {
        *out = (tqp_error){.kind = (tqp_status)error->kind};
        snprintf(out->message, sizeof out->message, "%s", error->message);
        snprintf(out->hint, sizeof out->hint, "%s", error->hint);
        Page page = {out->text, out->text + sizeof out->text};
        page_print_line(&page, "error", error->message);
        page_print_line(&page, "hint", error->hint);
    }
    return (tqp_status)error->kind;
}
