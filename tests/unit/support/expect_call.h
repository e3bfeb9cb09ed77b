/* Runs a template through call_info and compares its printed result with what
 * DuckDB prints. A failure prints as FAILED. */
#pragma once

#include "support/arena.h"
#include "support/calls.h"
#include "support/format.h"
#include "templates/limits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define FAILED "(failed)"

#define EXPECT(expected, kind, name, ...)                                                  \
    assert_string_equal(printed(TYPE(kind), call_info[CALL_##name].evaluate(               \
                                                (Scalar[]){__VA_ARGS__}, scratch_heap())), \
                        expected)

/* Memory that stays valid for the next several requests. It is filled with
 * letters, so that a template which trusts bytes past the end goes wrong. */
static inline char *scratch(size_t size)
{
    static char slots[16][4096];
    static size_t used;
    assert_true(size + OVERREAD_BYTES <= sizeof slots[0]);
    return memset(slots[used++ % COUNT_OF(slots)], 'a', sizeof slots[0]);
}

static inline bool grow_scratch(TextHeap *heap, int64_t bytes)
{
    if (bytes >= TEXT_LENGTH_LIMIT)
        return false;
    heap->next = scratch((size_t)bytes);
    heap->end = heap->next + bytes;
    return true;
}

static inline TextHeap *scratch_heap(void)
{
    static HostCache cache;
    static TextHeap heap = {.grow = grow_scratch, .cache = &cache};
    heap.end = heap.next;
    return &heap;
}

static inline const char *printed(Type type, Scalar value)
{
    if (machine_is_integer(type_machine(type)) &&
        (value.integer == FAILED_I128 || value.integer == FAILED_I64))
        return FAILED;
    Text view = format_value(type, value, scratch_heap());
    char *string = memcpy(scratch((size_t)view.length), view.bytes, (size_t)view.length);
    string[view.length] = '\0';
    return string;
}

static inline Scalar text(const char *string)
{
    size_t length = strlen(string);
    return (Scalar){.text = {memcpy(scratch(length), string, length), (int64_t)length}};
}

static inline Scalar integer(Int128 value)
{
    return (Scalar){.integer = value};
}

static inline Scalar real(double value)
{
    return (Scalar){.real = value};
}

/* The value that a cast from text gives, for writing arguments as SQL does. */
static inline Scalar parsed(Call parse, const char *string)
{
    return call_info[parse].evaluate((Scalar[]){text(string), integer(0)}, NULL);
}
