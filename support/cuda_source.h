/* The text of the files under templates/, for NVRTC, which is given no headers. */
#pragma once

#include "support/arena.h"

/* Makes `text` stand alone. Each line `#include "templates/..."` becomes that
 * file, treated likewise, the first time and nothing after that. System includes
 * and `#pragma once` are dropped, and templates/cuda/prelude.cuh, which stands
 * in for them, comes before the first file. */
const char *cuda_paste_includes(Arena *arena, const char *text);

/* The path, as it is included, of the file that defines a template of calls.def. */
const char *cuda_file_defining(const char *symbol);
