/* Tells AddressSanitizer which bytes of a pool or an arena a program may touch. */
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define POISONING
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POISONING
#endif
#endif

#ifdef POISONING
#include <sanitizer/asan_interface.h>
#define POISON(start, bytes) __asan_poison_memory_region(start, bytes)
#define UNPOISON(start, bytes) __asan_unpoison_memory_region(start, bytes)
#define IS_POISONED(start, bytes) (__asan_region_is_poisoned(start, bytes) != 0)
#define POISONED_GAP_BYTES 16
#else
#define POISON(start, bytes) ((void)(start), (void)(bytes))
#define UNPOISON(start, bytes) ((void)(start), (void)(bytes))
#define IS_POISONED(start, bytes) 0
#define POISONED_GAP_BYTES 0
#endif
