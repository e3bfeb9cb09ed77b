#include "support/utf8.h"

#include "templates/primitives.h"

static bool is_ascii(Text text)
{
    uint64_t bits = 0;
    if (text.length < 8) {
        for (int64_t offset = 0; offset < text.length; offset++)
            bits |= (uint8_t)text.bytes[offset];
    } else {
        bits = bytes_word(text.bytes + text.length - 8);
        for (int64_t offset = 0; offset + 8 < text.length; offset += 8)
            bits |= bytes_word(text.bytes + offset);
    }
    return (bits & UINT64_C(0x8080808080808080)) == 0;
}

int utf8_character_length(const uint8_t *bytes, int64_t available)
{
    static const int32_t least_code_point[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (bytes[0] < 0x80)
        return 1;
    int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8 || length > available)
        return 0;
    int32_t code_point = bytes[0] & 0x7F >> length;
    for (int index = 1; index < length; index++) {
        if ((bytes[index] & 0xC0) != 0x80)
            return 0;
        code_point = code_point << 6 | (bytes[index] & 0x3F);
    }
    bool surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    return code_point < least_code_point[length] || code_point > 0x10FFFF || surrogate ? 0 : length;
}

bool is_valid_utf8(Text text)
{
    if (is_ascii(text))
        return true;
    for (int64_t offset = 0, length; offset < text.length; offset += length) {
        length = utf8_character_length((const uint8_t *)text.bytes + offset, text.length - offset);
        if (length == 0)
            return false;
    }
    return true;
}
