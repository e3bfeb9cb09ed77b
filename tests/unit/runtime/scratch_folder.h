/* A folder that lasts for one test, and is its XDG_CACHE_HOME. */
#pragma once

#include "support/arena.h"

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[256];
} Path;

static inline Path scratch_path(void **state, const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", (const char *)*state, name);
    return path;
}

static inline int make_scratch(void **state)
{
    *state = strdup(P_tmpdir "/tqpc-test-XXXXXX");
    return mkdtemp(*state) ? setenv("XDG_CACHE_HOME", *state, 1) : -1;
}

static inline int remove_item(const char *path, const struct stat *status, int kind,
                              struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int remove_scratch(void **state)
{
    int result = nftw(*state, remove_item, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, make_scratch, remove_scratch)

#define ASSERT_CONTAINS(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("\"%s\" lacks \"%s\"", text, part); \
    } while (0)
