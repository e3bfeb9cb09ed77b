/* Converting between a tensor and a column, by the kernel of tensors.cu. */
#pragma once

#include "templates/machine.h"

typedef enum {
    ELEMENT_SIGNED,
    ELEMENT_UNSIGNED, /* or a float that keeps its bits */
    ELEMENT_HALF_FLOAT,
    ELEMENT_BRAIN_FLOAT,
} ElementKind;

/* Of the low 64 bits of each element. */
typedef struct {
    int64_t minimum, maximum;
    int64_t lost_digits; /* 1 if those bits do not hold all of some element */
} ElementBounds;

typedef struct {
    const char *source;
    int64_t stride, count;
    ElementKind kind;
    int source_width, target_width;
    char *target; /* null if only the bounds are wanted */
    ElementBounds *bounds;
} Conversion;
