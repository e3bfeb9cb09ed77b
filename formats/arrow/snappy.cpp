// The input is a series of elements. Each is a literal, or a copy of earlier output, and starts
// with a tag whose low two bits say which: 0 is a literal, and 1, 2 and 3 are copies with an offset
// in 1, 2 and 4 bytes.
//
// In a page, elements are a few bytes long and their kinds cannot be predicted. So the fast loops
// have no branch on the kind, and move a fixed number of bytes, of which the next element
// overwrites the excess. What they cannot take, and all that is near either end, goes to
// `step_with_care`.

#include "formats/arrow/snappy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace formats
{
namespace
{

constexpr size_t move_bytes = 16;
// More than one turn of a fast loop reads or writes.
constexpr ptrdiff_t margin_bytes = 3 * move_bytes;

// What a tag says of an element of up to 60 bytes. Any other gets a length that no fast loop takes.
struct Tag {
    uint16_t offset_mask, offset_high;
    uint32_t length;
};

constexpr std::array<Tag, 256> tags = [] {
    std::array<Tag, 256> all{};
    for (uint32_t tag = 0; tag < all.size(); tag++) {
        switch (tag & 3) {
        case 0: all[tag] = {0, 0, (tag >> 2) + 1}; break;
        case 1: all[tag] = {0xFF, static_cast<uint16_t>(tag >> 5 << 8), (tag >> 2 & 7) + 4}; break;
        case 2: all[tag] = {0xFFFF, 0, (tag >> 2) + 1}; break;
        default: all[tag] = {0, 0, UINT32_MAX}; break;
        }
    }
    return all;
}();

// The source may overlap the target.
template <size_t Bytes> void move(uint8_t *target, const uint8_t *source)
{
    uint8_t held[Bytes];
    std::memcpy(held, source, Bytes);
    std::memcpy(target, held, Bytes);
}

size_t offset_after(const uint8_t *tag)
{
    uint16_t word = 0;
    std::memcpy(&word, tag + 1, sizeof word);
    return (word & tags[*tag].offset_mask) | tags[*tag].offset_high;
}

struct Decompressor {
    [[nodiscard]] bool has_margins() const
    {
        return input_end - input > margin_bytes && output_end - output > margin_bytes;
    }

    // A copy that overlaps its own output repeats a pattern, which one move cannot do.
    [[nodiscard]] bool is_simple(size_t length, size_t least_offset, size_t offset) const
    {
        return length <= move_bytes && offset >= least_offset &&
               offset <= static_cast<size_t>(output - output_start);
    }

    // Takes an element of either kind, which suits text.
    bool step_either()
    {
        size_t tag = *input, length = tags[tag].length, offset = offset_after(input);
        size_t literal = -static_cast<size_t>((tag & 3) == 0);
        if (!is_simple(length, length & ~literal, offset)) [[unlikely]]
            return false;
        const uint8_t *sources[] = {output - offset, input + 1};
        move<move_bytes>(output, sources[literal & 1]);
        output += length;
        input += 1 + (tag & 3) + (((tag >> 2) + 1) & literal);
        return true;
    }

    // Takes a short literal if one comes, and then a copy. A number is mostly its own low bytes,
    // and then the high bytes of an earlier one.
    bool step_pair()
    {
        size_t tag = *input, literal = -static_cast<size_t>((tag & 0xC3) == 0);
        size_t length = ((tag >> 2) + 1) & literal;
        move<move_bytes>(output, input + 1);
        output += length;
        input += length - literal;

        tag = *input;
        length = tags[tag].length;
        size_t offset = offset_after(input);
        if (!is_simple(length, length, offset)) [[unlikely]]
            return false;
        move<move_bytes>(output, output - offset);
        output += length;
        input += 1 + (tag & 3);
        return true;
    }

    // Reads a little-endian number. If the input ends first, the result fails every check.
    size_t take_number(size_t bytes)
    {
        if (bytes > static_cast<size_t>(input_end - input))
            return SIZE_MAX / 2;
        size_t number = 0;
        for (size_t index = 0; index < bytes; index++)
            number |= size_t{*input++} << 8 * index;
        return number;
    }

    bool take_literal(size_t length)
    {
        if (length > static_cast<size_t>(std::min(input_end - input, output_end - output)))
            return false;
        std::memcpy(output, input, length);
        input += length;
        output += length;
        return true;
    }

    bool take_copy(size_t length, size_t offset)
    {
        auto room = static_cast<size_t>(output_end - output);
        if (length > room || offset == 0 || offset > static_cast<size_t>(output - output_start))
            return false;
        constexpr size_t word = sizeof(uint64_t);
        if (offset >= word && length + word <= room)
            for (size_t done = 0; done < length; done += word)
                move<word>(output + done, output + done - offset);
        else
            for (size_t done = 0; done < length; done++)
                output[done] = *(output + done - offset);
        output += length;
        return true;
    }

    // Returns false if the element is malformed.
    bool step_with_care()
    {
        constexpr size_t longest_in_tag = 60;
        size_t tag = *input++, length = (tag >> 2) + 1;
        switch (tag & 3) {
        case 0:
            return take_literal(length > longest_in_tag ? take_number(length - longest_in_tag) + 1
                                                        : length);
        case 1: return take_copy(tags[tag].length, tags[tag].offset_high | take_number(1));
        case 2: return take_copy(length, take_number(2));
        default: return take_copy(length, take_number(4));
        }
    }

    const uint8_t *input, *input_end;
    uint8_t *output_start, *output, *output_end;
};

// All is inlined, so that the positions stay in registers.
template <bool (Decompressor::*Step)()> [[gnu::flatten]] bool run(Decompressor state)
{
    while (state.input < state.input_end) {
        while (state.has_margins() && (state.*Step)())
            continue;
        if (!state.step_with_care())
            return false;
    }
    return state.output == state.output_end;
}

} // namespace

// No element gives more than 64 bytes for 3, so a damaged length cannot ask for much memory.
std::optional<size_t> take_snappy_length(std::span<const uint8_t> &input)
{
    constexpr size_t highest_ratio = 22;
    size_t length = 0;
    for (int shift = 0; shift < 32 && !input.empty(); shift += 7) {
        uint8_t byte = input.front();
        input = input.subspan(1);
        length |= size_t{byte & 0x7FU} << shift;
        if (byte < 0x80)
            return length / highest_ratio <= input.size() ? std::optional(length) : std::nullopt;
    }
    return std::nullopt;
}

bool decompress_snappy(std::span<const uint8_t> input, std::span<uint8_t> output,
                       bool holds_numbers)
{
    Decompressor state = {input.data(), input.data() + input.size(), output.data(), output.data(),
                          output.data() + output.size()};
    return holds_numbers ? run<&Decompressor::step_pair>(state)
                         : run<&Decompressor::step_either>(state);
}

} // namespace formats
