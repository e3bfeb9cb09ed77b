# Writes OUTPUT, a C file whose function NAME returns the bytes of INPUT. See ../embed.cmake.
file(SIZE ${INPUT} size)
file(READ ${INPUT} bytes HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
file(WRITE ${OUTPUT} "/* Generated from ${INPUT}. */
#include \"templates/machine.h\"

static _Alignas(16) const unsigned char bytes[${size} + OVERREAD_BYTES] = {
${bytes}0};

Text ${NAME}(void);
Text ${NAME}(void)
{
    return (Text){(const char *)bytes, ${size}};
}
")
