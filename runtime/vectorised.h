/* Plain loops that the C compiler vectorises, for the baseline and for AVX2.
 *
 *     SPECIALISED void add_loop(int *sums, const int *terms, int count) { ... }
 *     VECTORISED(add, (sums, terms, count), int *sums, const int *terms, int count)
 *
 * defines `add`, which runs the better of the two. cmake/runtime.cmake lists the files. */
#pragma once

#include "templates/primitives.h"

#ifdef __x86_64__
#define VECTORISED(name, arguments, ...)                                 \
    static __attribute__((target("avx2"))) void name##_avx2(__VA_ARGS__) \
    {                                                                    \
        name##_loop arguments;                                           \
    }                                                                    \
    static void name(__VA_ARGS__)                                        \
    {                                                                    \
        if (__builtin_cpu_supports("avx2"))                              \
            name##_avx2 arguments;                                       \
        else                                                             \
            name##_loop arguments;                                       \
    }
#else
#define VECTORISED(name, arguments, ...) \
    static void name(__VA_ARGS__)        \
    {                                    \
        name##_loop arguments;           \
    }
#endif
