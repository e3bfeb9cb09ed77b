// Reads JSON from left to right, and throws a Flaw at the first mistake.
//
// Arrow's reader rounds long numbers, gives no lines, and fails a whole file if
// one nested value changes its kind. Here a number stays the text that was
// written, and a nested value is only checked and passed over.
#pragma once

#include "formats/arrow/text_field.hpp"

namespace formats
{

class JsonScanner
{
  public:
    // Strings are unescaped where they lie.
    explicit JsonScanner(std::span<char> text)
        : next(text.data()), begin(text.data()), end(text.data() + text.size())
    {
    }

    // The byte after any white space, or NUL at the end.
    char peek()
    {
        for (; next < end; next++)
            if (*next > ' ' || !(is_blank(*next) || is_line_break(*next)))
                return *next;
        return '\0';
    }

    bool accept(char mark)
    {
        bool found = peek() == mark;
        next += found;
        return found;
    }

    void expect(char mark, const char *wanted)
    {
        if (!accept(mark))
            fail_for_want_of(wanted);
    }

    // Both move past the colon too. The second does so only if the key is written just so.
    std::string_view key();
    bool accept_key(std::string_view spelling)
    {
        bool found =
            peek() && !spelling.empty() && std::string_view(next, end).starts_with(spelling);
        next += found ? spelling.size() : 0;
        return found;
    }
    Field value();
    [[noreturn]] void fail_for_want_of(const char *wanted) const;

    char *next;

  private:
    void skip_string();
    std::string_view string();
    void skip_literal();
    bool skip_plain_number();
    void skip_value(int depth);

    const char *begin, *end;
};

// In quotes and with its colon, or empty if it would need an escape.
std::string key_spelling(std::string_view key);

// How many bytes at the start of the text end with a whole object.
size_t whole_objects_size(std::string_view text);

} // namespace formats
