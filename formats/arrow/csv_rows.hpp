// Where the rows of delimited text begin and end.
//
// Arrow splits text that follows RFC 4180, but it takes `"a"b` without a word,
// and so lets one stray quote swallow the rows up to the next. Nor does it know
// comments, or spaces around quotes. So text goes to it directly only once its
// quotes are known to be strict. All other text, and any in which Arrow finds a
// fault, goes through the RowScanner first.
#pragma once

#include "formats/arrow/text_field.hpp"

#include <optional>
#include <vector>

namespace formats
{

// A character of zero is none.
struct Dialect {
    std::string delimiter;
    char quote = '"', escape = '\0', comment = '\0';
};

// How many bytes are whole rows. Nothing if the text needs the RowScanner.
std::optional<size_t> strict_rows_size(std::string_view text, const Dialect &dialect,
                                       bool is_complete);

struct Cell {
    std::string_view raw; // within any quotes, with its escapes
    bool is_quoted = false;
};

// Reads a row at a time, and throws a Flaw at a misplaced quote.
class RowScanner
{
  public:
    // If the text is not complete, a row that reaches its end is not taken.
    RowScanner(const Dialect &text_dialect, std::string_view text, bool text_is_complete)
        : rest(text), dialect(text_dialect), is_complete(text_is_complete)
    {
    }

    // Returns false at the end. Lines that are only a comment are passed over.
    bool next();
    // Whether the row has nothing but spaces and separators.
    [[nodiscard]] bool is_empty() const;
    [[nodiscard]] std::string text_of(Cell cell) const;

    std::vector<Cell> cells;
    const char *start = nullptr; // of the row
    std::string_view rest;

  private:
    [[nodiscard]] bool ends_cell(std::string_view text) const;
    [[nodiscard]] std::string_view skip_padding(std::string_view text) const;
    [[nodiscard]] size_t closing_quote(std::string_view text) const;
    bool scan_cell(std::string_view &text);
    bool scan_row(std::string_view &text);

    const Dialect &dialect;
    bool is_complete;
};

} // namespace formats
