/* The parameters of the kernels in pieces.cu and merge.cu. */
#pragma once

#include "templates/cuda/arguments.h"

/* A field of a map: where it lies in an entry, and the array that it has once sealed. */
typedef struct {
    char *array;
    MachineType type;
    Reduction reduction;
    int32_t offset, size;
} EntryField;

enum { INLINE_FIELD_COUNT = 16 };

typedef struct {
    MapPiece map; /* a direct map has no `states`, and entry r is row r */
    int64_t slots, entry_bytes;
    int64_t rows;    /* of the arrays */
    uint64_t *count; /* zero before the launch */
    LaunchStatus *status;
    uint32_t *locks;
    int32_t field_count, key_count;
    /* A few fields travel in the parameter, which saves an upload. */
    const EntryField *many_fields;
    EntryField few_fields[INLINE_FIELD_COUNT];
} MapJob;

static inline const EntryField *map_job_fields(const MapJob *job)
{
    return job->many_fields ? job->many_fields : job->few_fields;
}

/* target[i] = source[order[i]], for elements of `size` bytes. */
typedef struct {
    char *target;
    const char *source;
    const int32_t *order;
    int64_t rows;
    int32_t size;
} GatherJob;

/* target[i] |= source[i]. */
typedef struct {
    uint64_t *target;
    const uint64_t *source;
    int64_t words;
} MarksJob;
