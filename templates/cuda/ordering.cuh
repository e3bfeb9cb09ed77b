/* Handing data from one thread to another through a word. Whoever acquires the value
 * that was released also sees all that the releasing thread had written or seen.
 *
 * Acquiring waits for no earlier write, as a fence does. Within a block it is a plain load. */
#pragma once

#include "templates/machine.h"

/* The threads among which an order holds. */
enum Scope { IN_BLOCK, IN_DEVICE };

/* NVRTC 12 has these only as PTX. Any other compiler of device code brings its own. */
#ifdef __CUDACC_VER_MAJOR__

#define ACQUIRE(scope, type, held_in)                  \
    asm volatile("ld.acquire." scope type " %0, [%1];" \
                 : "=" held_in(word)                   \
                 : "l"(address)                        \
                 : "memory")
#define RELEASE(scope, type, held_in) \
    asm volatile("st.release." scope type " [%0], %1;" : : "l"(address), held_in(word) : "memory")

#define DEFINE_ORDERED_ACCESS(Word, ...)                              \
    template <int SCOPE> Word load_acquire(const Word *address)       \
    {                                                                 \
        Word word;                                                    \
        if constexpr (SCOPE == IN_BLOCK)                              \
            ACQUIRE("cta", __VA_ARGS__);                              \
        else                                                          \
            ACQUIRE("gpu", __VA_ARGS__);                              \
        return word;                                                  \
    }                                                                 \
                                                                      \
    template <int SCOPE> void store_release(Word *address, Word word) \
    {                                                                 \
        if constexpr (SCOPE == IN_BLOCK)                              \
            RELEASE("cta", __VA_ARGS__);                              \
        else                                                          \
            RELEASE("gpu", __VA_ARGS__);                              \
    }

DEFINE_ORDERED_ACCESS(uint32_t, ".b32", "r")
DEFINE_ORDERED_ACCESS(uint64_t, ".b64", "l")

#endif
