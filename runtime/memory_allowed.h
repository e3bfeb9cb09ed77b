/* How much memory the process may have. */
#pragma once

#include <stddef.h>

/* The machine's memory, or the lowest limit of the control groups that hold the process.
 * `root` is put before the paths of /proc and /sys, and is empty but in tests. */
size_t memory_allowed(const char *root);
