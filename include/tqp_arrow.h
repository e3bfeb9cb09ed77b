/* The Arrow C data and stream interfaces, by which tables go in and results come out.
 *
 * These structs are a stable ABI that every user declares for itself:
 * https://arrow.apache.org/docs/format/CDataInterface.html. The guards are the
 * standard ones, so this header may be included beside any other declaration. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

/* A type and a name. A table's schema is a struct with one child per column. */
struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    /* The consumer calls this once, on the outermost struct. It is null afterwards. */
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

/* Values, laid out as their schema says. */
struct ArrowArray {
    int64_t length;
    int64_t null_count; /* -1 if it is not known */
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

/* Arrays of one schema. The getters return 0, or an errno value. */
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    /* At the end of the stream, `out->release` is null. */
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    /* Describes the last failure, or returns null. */
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

#ifdef __cplusplus
}
#endif
