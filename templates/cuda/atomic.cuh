/* Combining a value into an accumulator that other threads may be updating.
 *
 * No atomic is wider than 64 bits. A 128-bit sum carries from one word to the
 * other, and the remaining wide accumulators take a lock. An accumulator is
 * aligned to its size, or to 8 bytes if that is less. */
#pragma once

#include "templates/cuda/arguments.h"
#include "templates/reduce.h"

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

/* Reads memory that other multiprocessors write, past this one's cache. */
template <class T> T load_fresh(const void *address)
{
    uint64_t words[sizeof(T) / 8];
    for (size_t index = 0; index < sizeof(T) / 8; index++)
        words[index] = ((const volatile uint64_t *)address)[index];
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T> void store_words(void *address, T value)
{
    uint64_t words[sizeof(T) / 8];
    memcpy(words, &value, sizeof value);
    for (size_t index = 0; index < sizeof(T) / 8; index++)
        ((volatile uint64_t *)address)[index] = words[index];
}

/* Whoever holds a lock is running and waits for nothing, so this cannot deadlock. */
template <class T> void combine_locked(Reduction reduction, char *address, T value, uint32_t *locks)
{
    uint32_t *lock = &locks[(uint64_t)address / sizeof(T) % GPU_LOCK_COUNT];
    while (atomicCAS(lock, 0U, 1U) != 0)
        __nanosleep(32);
    __threadfence();
    store_words(address, combined(reduction, load_fresh<T>(address), value));
    __threadfence();
    atomicExch(lock, 0U);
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

template <class T>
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
            combine_locked(reduction, address, value, locks);
    } else if (reduction != REDUCE_ANY || !load_fresh<const char *>(address)) {
        combine_locked(reduction, address, value, locks);
    }
}
