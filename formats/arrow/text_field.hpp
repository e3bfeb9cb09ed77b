// One value of a text file, between the format that splits it out and the code
// that gives it a type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace formats
{

struct Field {
    // A CSV field could be anything, while JSON says what is a string and what is nested.
    enum Kind : uint8_t { null, untyped, string, list, object };

    [[nodiscard]] std::string_view text() const
    {
        return {bytes, size};
    }

    const char *bytes = nullptr;
    uint32_t size = 0;
    Kind kind = null;
};

using Fields = std::span<const Field>;

inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

inline bool is_line_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

inline std::string_view trim(std::string_view text)
{
    if (text.empty() || std::min(text.front(), text.back()) > ' ') [[likely]]
        return text;
    while (!text.empty() && is_blank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back()))
        text.remove_suffix(1);
    return text;
}

// Moves past the prefix, if the text starts with it.
inline bool take(std::string_view &text, std::string_view prefix)
{
    bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

inline char lower_case(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

inline bool same_word(std::string_view left, std::string_view right)
{
    return std::ranges::equal(left, right, {}, lower_case, lower_case);
}

// The first byte is the lowest.
template <typename Word> Word load(const char *bytes)
{
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

// Where the text starts, for what needs no length.
inline const char *place_of(std::string_view text)
{
    return std::to_address(text.begin());
}

constexpr uint64_t each_byte(uint8_t byte)
{
    return UINT64_C(0x0101010101010101) * byte;
}

// Of eight characters, each less '0': the top bit of the first that is no digit, and perhaps more.
constexpr uint64_t non_digits(uint64_t word)
{
    return (word | (word + each_byte(0x80 - 10))) & each_byte(0x80);
}

// In quotes for a message: the start of its first line, cut between characters.
inline std::string quoted(std::string_view text)
{
    size_t size = std::min({text.size(), text.find_first_of("\r\n"), size_t{60}});
    while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80)
        size--;
    return '"' + std::string(text.substr(0, size)) + (size < text.size() ? "...\"" : "\"");
}

inline std::string counted(size_t count, const char *noun)
{
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// Thrown for what is wrong at a place in the text. Whoever knows where that text lies in its
// file finds the line, which is then the subject of `predicate`.
struct Flaw {
    const char *at;
    std::string predicate, hint;
};

} // namespace formats
