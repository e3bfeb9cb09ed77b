/* What the fuzz targets share. docs/testing.md says how to run them. */
#pragma once

#include "support/error.h"

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* libFuzzer keeps the input that aborts. */
static inline void require(bool condition, const char *complaint, const char *detail)
{
    if (condition)
        return;
    warnx("%s: %s", complaint, detail);
    abort();
}

/* Any input may be rejected, but with words for the user and a place in the text. */
static inline void require_clear_error(const Error *error, size_t length)
{
    Span span = error->span;
    require(error->kind != ERROR_NONE && error->kind != ERROR_INTERNAL && error->message[0],
            "not the user's error", error->message);
    /* The end of the text is shown as one character past it. */
    require(0 <= span.begin && span.begin <= span.end && (size_t)span.end <= length + 1,
            "the error lies outside the text", error->message);
}
