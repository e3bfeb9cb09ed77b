/* Combining a value into an accumulator that other threads may be updating.
 *
 * No atomic is wider than 64 bits. A 128-bit sum carries from one word to the
 * other, and a wide minimum or maximum takes a lock if it has to change. An
 * accumulator is aligned to its size, or to 8 bytes if that is less. */
#pragma once

#include "templates/cuda/arguments.h"
#include "templates/cuda/arithmetic.cuh"
#include "templates/cuda/ordering.cuh"
#include "templates/reduce.h"

/* Accumulators in shared memory have locks there. */
constexpr int BLOCK_LOCK_COUNT = 16;

template <class T> constexpr MachineType machine_type_of = MACHINE_VOID;
template <> constexpr MachineType machine_type_of<int8_t> = MACHINE_I8;
template <> constexpr MachineType machine_type_of<int16_t> = MACHINE_I16;
template <> constexpr MachineType machine_type_of<int32_t> = MACHINE_I32;
template <> constexpr MachineType machine_type_of<int64_t> = MACHINE_I64;
template <> constexpr MachineType machine_type_of<Int128> = MACHINE_I128;
template <> constexpr MachineType machine_type_of<double> = MACHINE_F64;
template <> constexpr MachineType machine_type_of<Text> = MACHINE_TEXT;

template <class T> T identity_of(Reduction reduction)
{
    Int128 bits = reduce_identity(reduction, machine_type_of<T>, sizeof(T));
    T identity;
    memcpy(&identity, &bits, sizeof identity);
    return identity;
}

template <class T> T combined(Reduction reduction, T held, T offered)
{
    reduce_combine(reduction, machine_type_of<T>, (char *)&held, (const char *)&offered);
    return held;
}

/* A lock counts the changes made under it, and is odd during one. If it is even, and the
 * same before and after a read, the two words belong together. So values are compared
 * without the lock, and the many that lose never take it. Whoever holds it is running
 * and waits for nothing, so this cannot deadlock. */
template <Scope SCOPE, class T>
void combine_locked(Reduction reduction, char *address, T value, uint32_t *locks)
{
    struct Words {
        uint64_t low, high;
    };
    constexpr int lock_count = SCOPE == IN_BLOCK ? BLOCK_LOCK_COUNT : GPU_LOCK_COUNT;
    uint32_t *lock = &locks[(uint64_t)address / sizeof(T) % lock_count];
    Words *stored = (Words *)address;
    for (;; __nanosleep(32)) {
        uint32_t version = load_acquire<SCOPE>(lock);
        Words held = {load_acquire<SCOPE>(&stored->low), load_acquire<SCOPE>(&stored->high)};
        if (version % 2 != 0 || load_acquire<SCOPE>(lock) != version)
            continue;
        Words best = same_bits<Words>(combined(reduction, same_bits<T>(held), value));
        if (best.low == held.low && best.high == held.high)
            return;
        if (atomicCAS(lock, version, version + 1) == version) {
            store_release<SCOPE>(&stored->low, best.low);
            store_release<SCOPE>(&stored->high, best.high);
            store_release<SCOPE>(lock, version + 2);
            return;
        }
    }
}

/* Nothing reads the text until all have had their turn, so its address can be its lock. */
inline void keep_first_text(char *address, Text text)
{
    auto *words = (unsigned long long *)address;
    if (text.bytes && *(volatile unsigned long long *)words == 0 &&
        atomicCAS(words, 0ULL, (unsigned long long)text.bytes) == 0)
        words[1] = (unsigned long long)text.length;
}

template <class T> void combine_within_word(Reduction reduction, char *address, T value)
{
    constexpr uint32_t bits = (1U << 8 * sizeof(T)) - 1;
    uint32_t *word = (uint32_t *)((uint64_t)address & ~UINT64_C(3));
    int shift = 8 * (int)((uint64_t)address & 3);
    for (uint32_t seen = *(volatile uint32_t *)word;;) {
        uint32_t part = (uint32_t)combined(reduction, (T)(seen >> shift), value) & bits;
        uint32_t wanted = (seen & ~(bits << shift)) | part << shift, expected = seen;
        if (wanted == seen || (seen = atomicCAS(word, expected, wanted)) == expected)
            return;
    }
}

inline void add_with_carry(char *address, Int128 value)
{
    auto *words = (unsigned long long *)address;
    auto low = (unsigned long long)value, high = (unsigned long long)(value >> 64);
    high += atomicAdd(&words[0], low) + low < low;
    if (high != 0)
        atomicAdd(&words[1], high);
}

template <class Signed, class Unsigned>
void combine_natively(Reduction reduction, char *address, Signed value)
{
    if (reduction == REDUCE_ADD)
        atomicAdd((Unsigned *)address, (Unsigned)value);
    else if (reduction == REDUCE_MIN)
        atomicMin((Signed *)address, value);
    else
        atomicMax((Signed *)address, value);
}

template <Scope SCOPE = IN_DEVICE, class T>
void combine_atomically(Reduction reduction, char *address, T value, uint32_t *locks)
{
    constexpr MachineType type = machine_type_of<T>;
    if constexpr (type == MACHINE_F64) {
        atomicAdd((double *)address, value);
    } else if constexpr (sizeof(T) < 4) {
        combine_within_word(reduction, address, value);
    } else if constexpr (type == MACHINE_I32) {
        combine_natively<int, unsigned>(reduction, address, value);
    } else if constexpr (type == MACHINE_I64) {
        combine_natively<long long, unsigned long long>(reduction, address, value);
    } else if constexpr (type == MACHINE_I128) {
        if (reduction == REDUCE_ADD)
            add_with_carry(address, value);
        else
            combine_locked<SCOPE>(reduction, address, value, locks);
    } else if (reduction == REDUCE_ANY) {
        keep_first_text(address, value);
    } else {
        combine_locked<SCOPE>(reduction, address, value, locks);
    }
}
