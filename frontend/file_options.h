/* The named arguments of the functions that read files. */
#pragma once

#include "frontend/binder.h"

typedef enum {
    READS_CSV = 1 << 0,
    READS_JSON = 1 << 1,
    READS_PARQUET = 1 << 2,
    READS_TEXT = READS_CSV | READS_JSON,
    READS_ANY = READS_TEXT | READS_PARQUET,
    WRITES_CSV = 1 << 3,
    WRITES_JSON = 1 << 4,
    WRITES_PARQUET = 1 << 5,
    WRITES_ARROW = 1 << 6,
    WRITES_TEXT = WRITES_CSV | WRITES_JSON,
    WRITES_ANY = WRITES_TEXT | WRITES_PARQUET | WRITES_ARROW,
} FileReader;

/* Each of `arguments` is `name = value` or `name := value`. Messages call what
 * takes them `owner`. */
const FileOptions *bind_file_options(const Scope *scope, AstList arguments, FileReader reader,
                                     const char *owner);
