#include "cli/visible.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

/* A control character, or one that breaks or reorders the line around it. */
static bool needs_escape(int32_t code)
{
    enum { LINE_SEPARATOR = 0x2028, LAST_OVERRIDE = 0x202E };
    enum { FIRST_ISOLATE = 0x2066, LAST_ISOLATE = 0x2069 };
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC ||
           (code >= LINE_SEPARATOR && code <= LAST_OVERRIDE) ||
           (code >= FIRST_ISOLATE && code <= LAST_ISOLATE);
}

Glyph glyph_at(const char *text, size_t length, const char *special)
{
    static const char controls[] = "\n\r\t", letters[] = "nrt";
    if (*text >= ' ' && *text <= '~' && !(*special && strchr(special, *text)))
        return (Glyph){*text, .length = 1, .width = 1};
    Glyph glyph = {0};
    utf8proc_ssize_t bytes =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)length, &glyph.code);
    glyph.length = bytes < 1 ? 1 : (size_t)bytes;
    char *escape = glyph.escape;
    const char *control = *text ? strchr(controls, *text) : NULL;
    if (control || (*text && strchr(special, *text)))
        snprintf(escape, sizeof glyph.escape, "\\%c",
                 control ? letters[control - controls] : *text);
    else if (bytes < 1 || (bytes == 1 && needs_escape(glyph.code)))
        snprintf(escape, sizeof glyph.escape, "\\x%02x", (unsigned char)*text);
    else if (needs_escape(glyph.code))
        snprintf(escape, sizeof glyph.escape, "\\u%04x", (unsigned)glyph.code);
    glyph.width = escape[0] ? (int)strlen(escape) : utf8proc_charwidth(glyph.code);
    return glyph;
}

int64_t print_visibly(FILE *stream, const char *text, size_t length, const char *special,
                      int64_t room)
{
    int64_t width = 0;
    for (size_t at = 0; at < length;) {
        Glyph glyph = glyph_at(text + at, length - at, special);
        if (glyph.width > room - width)
            break;
        if (stream && glyph.escape[0])
            fputs_unlocked(glyph.escape, stream);
        else if (stream)
            fwrite_unlocked(text + at, 1, glyph.length, stream);
        width += glyph.width;
        at += glyph.length;
    }
    return width;
}

void print_lines(FILE *stream, const char *text)
{
    if (!is_terminal(stream)) {
        fputs(text, stream);
        return;
    }
    while (*text) {
        size_t length = strcspn(text, "\n\t");
        print_visibly(stream, text, length, "", INT64_MAX);
        text += length;
        if (*text)
            fputc(*text++, stream);
    }
}

void print_repeated(FILE *stream, const char *text, int64_t count)
{
    for (; count > 0; count--)
        fputs_unlocked(text, stream);
}

Digits in_thousands(int64_t count)
{
    Digits plain, grouped = {""};
    int length = snprintf(plain.text, sizeof plain.text, "%" PRId64, count);
    char *next = grouped.text;
    for (int index = 0; index < length; index++) {
        if (index > 0 && (length - index) % 3 == 0)
            *next++ = ',';
        *next++ = plain.text[index];
    }
    return grouped;
}

bool is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

bool is_smart_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return is_terminal(stream) && kind && strcmp(kind, "dumb") != 0;
}

int terminal_width(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}
