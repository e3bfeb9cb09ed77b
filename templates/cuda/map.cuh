/* The hash table of a map: open addressing, with keys of any width.
 *
 * A thread claims a slot by swapping its state word, writes the keys, and then
 * publishes them by putting part of their hash in that word. */
#pragma once

#include "templates/cuda/atomic.cuh"

enum : uint32_t { SLOT_EMPTY, SLOT_CLAIMED, SLOT_PUBLISHED };

/* A table counts as full when a key would lie this far from where it hashes. */
constexpr int LONGEST_SEARCH = 256;

/* Returns the slot whose keys `match`, having had `write` fill it if it is new,
 * or -1 if the table is full. Both take a slot's number. */
template <class Match, class Write>
int32_t find_or_add(const MapPiece &map, uint64_t hash, Match match, Write write)
{
    uint32_t tag = (uint32_t)hash | SLOT_PUBLISHED;
    uint32_t last = (uint32_t)(UINT64_MAX >> map.shift), slot = (uint32_t)(hash >> map.shift);
    for (int step = 0; step < LONGEST_SEARCH; step++, slot = (slot + 1) & last) {
        volatile uint32_t *word = &map.states[slot];
        uint32_t state = *word;
        if (state == SLOT_EMPTY &&
            (state = atomicCAS(&map.states[slot], SLOT_EMPTY, SLOT_CLAIMED)) == SLOT_EMPTY) {
            write(slot);
            __threadfence();
            *word = tag;
            return (int32_t)slot;
        }
        for (; state == SLOT_CLAIMED; state = *word)
            __nanosleep(16);
        if (state == tag && match(slot))
            return (int32_t)slot;
    }
    return -1;
}

/* Compares a key with one that another thread has published. */
template <class T> bool equals_published(const char *address, T key)
{
    T stored = load_fresh<T>(address);
    /* That thread may have computed the text's bytes, too. */
    if constexpr (machine_type_of<T> == MACHINE_TEXT)
        __threadfence();
    return key_equal(machine_type_of<T>, (const char *)&stored, (const char *)&key);
}

/* Keys are int64_t, Int128 or Text, and lie in that order at the start of an entry. */
template <class... Keys> int32_t upsert(const MapPiece &map, size_t entry_bytes, Keys... keys)
{
    uint64_t hash = 0;
    ((hash = hash_key(hash, machine_type_of<Keys>, (const char *)&keys)), ...);
    auto match = [&](uint32_t slot) {
        const char *end = map.entries + slot * entry_bytes;
        return ((end += sizeof keys, equals_published(end - sizeof keys, keys)) && ...);
    };
    auto write = [&](uint32_t slot) {
        char *next = map.entries + slot * entry_bytes;
        ((store_words(next, keys), next += sizeof keys), ...);
    };
    return find_or_add(map, hash, match, write);
}
