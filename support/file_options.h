/* The options that a statement gives for its files, once the binder has checked
 * them. The module that reads files includes this too, so it is also C++. */
#pragma once

#include "support/type.h"

typedef enum {
#define OPTION(name, ...) OPTION_##name,
#include "support/file_options.def"
#undef OPTION
    OPTION_COUNT
} OptionName;

typedef struct {
    const char *text; /* in an entry of types, the column's name, or null if it goes by position */
    int64_t number;   /* a count, a flag, or whether a pattern reads an offset from UTC */
    Type type;
} OptionValue;

/* One that was not given has no values. Only a list or a struct has several. */
typedef struct {
    const OptionValue *values;
    size_t count;
} FileOption;

/* All zero is no options. What it points to belongs to the statement. */
typedef struct {
    FileOption given[OPTION_COUNT];
    Text zone; /* the session's, for a TIMESTAMPTZ that is written without an offset */
} FileOptions;

/* The value of a flag or a count, or `otherwise` if it was not given. */
int64_t file_option_number(const FileOptions *options, OptionName name, int64_t otherwise);
bool file_options_equal(const FileOptions *left, const FileOptions *right);
