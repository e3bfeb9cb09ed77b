#include "formats/arrow/csv_rows.hpp"

#include <array>

namespace formats
{
namespace
{

constexpr size_t npos = std::string_view::npos;
using Group = std::array<char, 64>;

// Bit n says whether byte n passes the test. The first loop becomes vector code, and the
// multiplication gathers eight of its flags into one byte.
template <typename Test> uint64_t bits_where(const Group &bytes, Test test)
{
    Group flags;
    std::ranges::transform(bytes, flags.begin(), test);
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < flags.size(); at += 8)
        bits |= (load<uint64_t>(&flags[at]) * 0x0102040810204080 >> 56) << at;
    return bits;
}

// Quotes are strict if, taken in pairs, each opens at the start of a field and closes at its end.
// A doubled quote is a pair's end beside the next one's start. Returns whether the last is open.
std::optional<bool> ends_in_strict_quotes(std::string_view text, char delimiter, char quote)
{
    auto is_separator = [=](char byte) {
        return (byte == delimiter) + (byte == '\n') + (byte == '\r');
    };
    uint64_t inside = 0, quotes = 0, after_edge = 0, after_close = 0;
    for (size_t at = 0; at < text.size(); at += sizeof(Group)) {
        if (quotes == 0) {
            at = text.find(quote, at);
            if (at == npos)
                break;
            after_edge = at == 0 || is_separator(text[at - 1]);
        }
        Group bytes;
        if (text.size() - at >= sizeof bytes) {
            bytes = load<Group>(&text[at]);
        } else {
            bytes.fill('\n');
            text.copy(bytes.data(), bytes.size(), at);
        }
        quotes = bits_where(bytes, [=](char byte) { return byte == quote; });
        uint64_t edges = quotes | bits_where(bytes, is_separator);
        uint64_t parity = quotes;
#pragma GCC unroll 6
        for (int shift = 1; shift < 64; shift *= 2)
            parity ^= parity << shift;
        inside = parity ^ -(inside >> 63);
        uint64_t opens = quotes & inside, closes = quotes & ~inside;
        if ((opens & ~(edges << 1 | after_edge)) | ((closes << 1 | after_close) & ~edges))
            return std::nullopt;
        after_edge = edges >> 63;
        after_close = closes >> 63;
    }
    return inside >> 63;
}

bool holds(std::string_view text, char character)
{
    return character && text.find(character) != npos;
}

} // namespace

std::optional<size_t> strict_rows_size(std::string_view text, const Dialect &dialect,
                                       bool is_complete)
{
    if (dialect.delimiter.size() > 1 || holds(text, dialect.escape) || holds(text, dialect.comment))
        return std::nullopt;
    // A carriage return at the end may be half of a line break.
    text.remove_suffix(!is_complete && text.ends_with('\r'));
    std::optional<bool> ends_inside =
        holds(text, dialect.quote)
            ? ends_in_strict_quotes(text, dialect.delimiter[0], dialect.quote)
            : false;
    if (!ends_inside || (*ends_inside && is_complete))
        return std::nullopt;
    size_t size = text.size();
    for (bool inside = *ends_inside; size > 0 && (inside || !is_line_break(text[size - 1])); size--)
        inside ^= dialect.quote && text[size - 1] == dialect.quote;
    return size;
}

bool RowScanner::ends_cell(std::string_view text) const
{
    if (text.empty())
        return true;
    char next = text.front();
    return is_line_break(next) || (dialect.comment && next == dialect.comment) ||
           (next == dialect.delimiter[0] && text.starts_with(dialect.delimiter));
}

std::string_view RowScanner::skip_padding(std::string_view text) const
{
    while (!ends_cell(text) && is_blank(text.front()))
        text.remove_prefix(1);
    return text;
}

size_t RowScanner::closing_quote(std::string_view text) const
{
    for (size_t at = 0; at < text.size(); at++) {
        bool is_quote = text[at] == dialect.quote;
        if (is_quote && !text.substr(at + 1).starts_with(dialect.quote))
            return at;
        at += is_quote || (dialect.escape && text[at] == dialect.escape);
    }
    return npos;
}

// Returns false if the text ends inside quotes.
bool RowScanner::scan_cell(std::string_view &text)
{
    std::string_view opened = skip_padding(text);
    if (dialect.quote && take(opened, {&dialect.quote, 1})) {
        size_t size = closing_quote(opened);
        if (size == npos && is_complete)
            throw Flaw{place_of(opened), "opens a quote that is never closed",
                       "if quotes are ordinary characters, use quote = '' in read_csv"};
        if (size == npos)
            return false;
        std::string_view raw = opened.substr(0, size),
                         after = skip_padding(opened.substr(size + 1));
        bool may_end = !is_complete && dialect.delimiter.starts_with(after);
        if (ends_cell(after) || may_end) {
            cells.push_back({raw, true});
            text = may_end ? after.substr(after.size()) : after;
            return true;
        }
        // After a space, a quoted word may just begin the text.
        if (opened.data() == text.data() + 1)
            throw Flaw{place_of(text), "opens a quote whose field goes on after the closing quote",
                       raw.ends_with('\\')
                           ? "if a backslash escapes quotes, use escape = '\\' in read_csv"
                           : "double a quote inside quotes, or use quote = '' in read_csv"};
    }
    size_t size = 0;
    while (!ends_cell(text.substr(size)))
        size++;
    cells.push_back({text.substr(0, size), false});
    text.remove_prefix(size);
    return true;
}

// Stops at the line break.
bool RowScanner::scan_row(std::string_view &text)
{
    cells.clear();
    do {
        if (!scan_cell(text))
            return false;
    } while (take(text, dialect.delimiter));
    return true;
}

bool RowScanner::next()
{
    for (bool is_comment = true; is_comment;) {
        std::string_view text = rest;
        if (text.empty() || !scan_row(text))
            return false;
        is_comment = !text.empty() && !is_line_break(text.front());
        text.remove_prefix(std::min(text.size(), text.find_first_of("\r\n")));
        if (!is_complete && (text.empty() || text == "\r"))
            return false;
        take(text, "\r");
        take(text, "\n");
        start = rest.data();
        rest = text;
        if (Cell &last = cells.back(); is_comment && !last.is_quoted)
            last.raw = last.raw.substr(0, last.raw.find_last_not_of(" \t") + 1);
        is_comment = is_comment && cells.size() == 1 && is_empty();
    }
    return true;
}

bool RowScanner::is_empty() const
{
    return std::ranges::all_of(cells,
                               [](Cell cell) { return !cell.is_quoted && trim(cell.raw).empty(); });
}

// An escape before anything but a quote or itself is an ordinary character.
std::string RowScanner::text_of(Cell cell) const
{
    auto is_special = [&](char byte) {
        return byte == dialect.quote || (dialect.escape && byte == dialect.escape);
    };
    std::string text;
    for (size_t at = 0; at < cell.raw.size(); at++) {
        at += cell.is_quoted && is_special(cell.raw[at]) && at + 1 < cell.raw.size() &&
              is_special(cell.raw[at + 1]);
        text += cell.raw[at];
    }
    return text;
}

} // namespace formats
