/* What the kernels of summaries.cu take. */
#pragma once

#include "templates/cuda/scan.h"
#include "templates/totals.h"
#include "templates/tree.h"
#include "templates/wavelet.h"

typedef struct {
    Totalling totalling;
    void *segments; /* the total of each block's */
} TotalsJob;

typedef struct {
    Tree tree;
    int level;
} LevelJob;
