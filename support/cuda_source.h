/* The text of the files under templates/, for NVRTC, which is given no headers. */
#pragma once

#include "support/arena.h"

/* Makes `text` stand alone. Each line `#include "templates/..."` becomes that
 * file, treated likewise, the first time and nothing after that, though a .def
 * list is pasted every time. System includes and `#pragma once` are dropped, and
 * templates/cuda/prelude.cuh, which stands in for them, comes before the first file.
 *
 * There are no prototypes. A pasted file brings with it the files that define
 * the templates it calls, but `text` must include those that it calls itself. */
const char *cuda_paste_includes(Arena *arena, const char *text);

/* The path, as it is included, of the file that defines a template of calls.def,
 * given its symbol with the tqp_ prefix. Null if there is none. */
const char *cuda_file_defining(const char *symbol);
/* The path of each file of the runtime's own kernels, and null past the last. */
const char *cuda_library_file(int index);
/* Such a file as text that stands alone. */
const char *cuda_library_text(Arena *arena, const char *file);
