/* What tqpc works with. */
#pragma once

/* The major versions of CUDA. */
enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13 };

/* As in sm_80. */
enum { OLDEST_ARCHITECTURE = 80 };
