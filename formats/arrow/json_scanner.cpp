#include "formats/arrow/json_scanner.hpp"

#include <utf8proc.h>

#include <bit>
#include <charconv>

namespace formats
{
namespace
{

constexpr int nesting_limit = 500;
constexpr std::string_view escapes = "\"\\/bfnrt", escaped = "\"\\/\b\f\n\r\t";

bool ends_plain_run(char byte)
{
    return byte == '"' || byte == '\\' || static_cast<uint8_t>(byte) < ' ';
}

// The first quote, backslash or control character. A subtraction borrows from the top bit of a
// byte that is less than what is taken, and the lowest such byte is found exactly.
template <typename Byte>
[[gnu::always_inline]] inline Byte *skip_plain_run(Byte *at, const char *end)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word = load<uint64_t>(at);
        uint64_t less = ((word ^ each_byte('"')) - each_byte(1)) |
                        ((word ^ each_byte('\\')) - each_byte(1)) | (word - each_byte(' '));
        if (uint64_t found = less & ~word & each_byte(0x80))
            return at + std::countr_zero(found) / 8;
    }
    while (at < end && !ends_plain_run(*at))
        at++;
    return at;
}

// Of \uXXXX, or -1.
int32_t take_code_unit(std::string_view &text)
{
    uint16_t unit = 0;
    if (!take(text, "\\u") || text.size() < 4)
        return -1;
    const char *digits = place_of(text);
    if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4)
        return -1;
    text.remove_prefix(4);
    return unit;
}

// The character of the escape that the text starts with, or -1.
int32_t take_escape(std::string_view &text)
{
    if (size_t which = text.size() > 1 ? escapes.find(text[1]) : escapes.size();
        which < escapes.size()) {
        text.remove_prefix(2);
        return escaped[which];
    }
    int32_t high = take_code_unit(text);
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    int32_t low = take_code_unit(text);
    if (high >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
        return -1;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

bool take_digits(std::string_view &text)
{
    size_t size = text.size();
    while (!text.empty() && is_digit(text.front()))
        text.remove_prefix(1);
    return text.size() < size;
}

// Python writes NaN and the infinities, though JSON has none.
bool take_number(std::string_view &text)
{
    take(text, "-");
    if (!take(text, "0") && !take_digits(text))
        return take(text, "NaN") || take(text, "Infinity");
    if (take(text, ".") && !take_digits(text))
        return false;
    if (!take(text, "e") && !take(text, "E"))
        return true;
    if (!take(text, "+"))
        take(text, "-");
    return take_digits(text);
}

} // namespace

// What is missing belongs after the last token, which may be on an earlier line.
void JsonScanner::fail_for_want_of(const char *wanted) const
{
    const char *at = next;
    while (at > begin && (is_blank(at[-1]) || is_line_break(at[-1])))
        at--;
    std::string found = next < end ? quoted({next, end}) : "the end of the text";
    throw Flaw{at, "is not valid JSON: expected " + std::string(wanted) + " before " + found, ""};
}

// From after the opening quote to after the closing one.
void JsonScanner::skip_string()
{
    for (;;) {
        next = skip_plain_run(next, end);
        if (next < end && *next == '"') {
            next++;
            return;
        }
        if (next == end || is_line_break(*next))
            throw Flaw{next, "has a string that is never closed", ""};
        if (*next != '\\')
            throw Flaw{next, "has a control character in a string, where JSON needs an escape", ""};
        std::string_view text(next, end);
        if (take_escape(text) < 0)
            throw Flaw{next, "has an escape that stands for no character: " + quoted({next, end}),
                       ""};
        next += text.data() - next;
    }
}

std::string_view JsonScanner::string()
{
    char *start = next;
    next = skip_plain_run(next, end);
    if (next < end && *next == '"')
        return {start, next++};
    skip_string();
    std::string_view text(start, next - 1);
    char *out = start;
    while (!text.empty()) {
        if (text.front() == '\\') {
            out += utf8proc_encode_char(take_escape(text), reinterpret_cast<uint8_t *>(out));
        } else {
            *out++ = text.front();
            text.remove_prefix(1);
        }
    }
    return {start, out};
}

void JsonScanner::skip_literal()
{
    std::string_view text(next, end);
    if (!take_number(text)) {
        text = {next, end};
        if (!take(text, "null") && !take(text, "true") && !take(text, "false"))
            fail_for_want_of("a value");
    }
    next += text.data() - next;
}

// Most items of a long list are such, and are followed by a comma or a bracket at once.
bool JsonScanner::skip_plain_number()
{
    char *at = next;
    auto skip_digits = [&] {
        while (at < end && is_digit(*at))
            at++;
    };
    at += at < end && *at == ' ';
    at += at < end && *at == '-';
    const char *first = at;
    skip_digits();
    if (at == first || (*first == '0' && at > first + 1))
        return false;
    if (end - at >= 2 && *at == '.' && is_digit(at[1])) {
        at++;
        skip_digits();
    }
    bool has_ended = at < end && (*at == ',' || *at == ']');
    next = has_ended ? at : next;
    return has_ended;
}

void JsonScanner::skip_value(int depth)
{
    if (depth > nesting_limit)
        throw Flaw{next, "nests values more than " + std::to_string(nesting_limit) + " deep", ""};
    bool is_object = accept('{');
    if (!is_object && !accept('[')) {
        if (accept('"'))
            skip_string();
        else
            skip_literal();
        return;
    }
    char closer = is_object ? '}' : ']';
    if (accept(closer))
        return;
    do {
        if (is_object) {
            expect('"', "a key in quotes");
            skip_string();
            expect(':', "a colon");
        }
        if (!skip_plain_number())
            skip_value(depth + 1);
    } while (accept(','));
    expect(closer, is_object ? "a comma or }" : "a comma or ]");
}

std::string_view JsonScanner::key()
{
    expect('"', "a key in quotes");
    std::string_view name = string();
    expect(':', "a colon");
    return name;
}

Field JsonScanner::value()
{
    if (accept('"')) {
        std::string_view text = string();
        return {text.data(), static_cast<uint32_t>(text.size()), Field::string};
    }
    const char *start = next;
    char first = peek();
    Field::Kind kind = first == '{' ? Field::object : first == '[' ? Field::list : Field::untyped;
    if (kind == Field::untyped)
        skip_literal();
    else
        skip_value(0);
    return first == 'n' ? Field() : Field{start, static_cast<uint32_t>(next - start), kind};
}

std::string key_spelling(std::string_view key)
{
    return std::ranges::any_of(key, ends_plain_run) ? "" : '"' + std::string(key) + "\":";
}

size_t whole_objects_size(std::string_view text)
{
    const char *end = text.data() + text.size(), *whole = text.data();
    int64_t depth = 0;
    for (const char *at = text.data(); at < end;) {
        char byte = *at++;
        depth += (byte == '{') - (byte == '}');
        if (byte == '}' && depth <= 0)
            whole = at;
        for (bool in_string = byte == '"'; in_string && (at = skip_plain_run(at, end)) < end;) {
            in_string = *at == '\\';
            at += in_string && at + 1 < end ? 2 : 1;
        }
    }
    return static_cast<size_t>(whole - text.data());
}

} // namespace formats
