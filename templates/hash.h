/* Keys: reading, hashing and comparing them. A key is an I64, an I128 or a
 * text. Every bit of a hash is usable, so that a table, its filter and its
 * partitions can each take their own. */
#pragma once

#include "templates/primitives.h"

/* The values of one key for many rows: an array, or a field of an array of records. */
typedef struct {
    MachineType type;
    const char *values;
    int64_t stride;
} KeyColumn;

static inline const char *key_address(KeyColumn column, int64_t row)
{
    return column.values + row * column.stride;
}

static inline uint64_t key_word(const char *bytes)
{
    uint64_t word;
    bytes_copy(&word, bytes, sizeof word);
    return word;
}

static inline Text key_text(const char *bytes)
{
    Text text;
    bytes_copy(&text, bytes, sizeof text);
    return text;
}

/* Eight bytes of a text from `offset`, with zeros for those past its end. */
static inline uint64_t key_text_word(Text text, int64_t offset)
{
    int64_t left = text.length - offset;
    int64_t half_bits = 4 * (left < 0 ? 0 : left > 8 ? 8 : left);
    return key_word(text.bytes + offset) & ~(~UINT64_C(0) << half_bits << half_bits);
}

/* Uses only operations that vector units have. */
static inline uint64_t hash_integer(uint64_t key)
{
    key *= UINT64_C(0x9E3779B97F4A7C15);
    key ^= key >> 32;
    key *= UINT64_C(0xD6E8FEB86659FD93);
    return key ^ key >> 32;
}

/* Mixes 16 bytes into a hash with one wide multiplication. */
static inline uint64_t hash_pair(uint64_t hash, uint64_t first, uint64_t second)
{
    Uint128 product = (Uint128)(first ^ UINT64_C(0xA4093822299F31D1)) *
                      (second ^ hash ^ UINT64_C(0xC0AC29B7C97C50DD));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_text(uint64_t hash, Text text)
{
    int64_t offset = 0;
    for (; text.length - offset > 16; offset += 16)
        hash = hash_pair(hash, key_word(text.bytes + offset), key_word(text.bytes + offset + 8));
    hash = hash_pair(hash, key_text_word(text, offset), key_text_word(text, offset + 8));
    return hash_integer(hash + (uint64_t)text.length);
}

/* Adds a key to the hash of the keys before it, which is 0 if there are none. */
static inline uint64_t hash_key(uint64_t hash, MachineType type, const char *key)
{
    if (type == MACHINE_TEXT)
        return hash_text(hash, key_text(key));
    hash = hash_integer(hash ^ key_word(key));
    return type == MACHINE_I128 ? hash_integer(hash ^ key_word(key + 8)) : hash;
}

static inline bool key_texts_equal(Text left, Text right)
{
    if (left.length != right.length)
        return false;
    int64_t offset = 0;
    for (; left.length - offset > 16; offset += 8)
        if (key_word(left.bytes + offset) != key_word(right.bytes + offset))
            return false;
    return ((key_text_word(left, offset) ^ key_text_word(right, offset)) |
            (key_text_word(left, offset + 8) ^ key_text_word(right, offset + 8))) == 0;
}

static inline bool key_equal(MachineType type, const char *left, const char *right)
{
    if (type == MACHINE_TEXT)
        return key_texts_equal(key_text(left), key_text(right));
    return key_word(left) == key_word(right) &&
           (type == MACHINE_I64 || key_word(left + 8) == key_word(right + 8));
}

static inline bool keys_equal(const KeyColumn *left, int64_t left_row, const KeyColumn *right,
                              int64_t right_row, int key_count)
{
    for (int key = 0; key < key_count; key++)
        if (!key_equal(left[key].type, key_address(left[key], left_row),
                       key_address(right[key], right_row)))
            return false;
    return true;
}

static inline void key_copy(MachineType type, char *target, const char *key)
{
    bytes_copy(target, key, 8);
    if (type != MACHINE_I64)
        bytes_copy(target + 8, key + 8, 8);
}
