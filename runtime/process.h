/* What the library must know of its process: whether it has forked, and when it exits.
 *
 * A fork copies one thread. Any lock that another held stays locked in the child, whether it is
 * ours, LLVM's or Arrow's. So all work that may take a lock is counted, and a child that was
 * forked in the midst of any refuses to do more. In every other child, everything works. */
#pragma once

#include "support/error.h"

/* Returns false, with `error` filled, in such a child. Otherwise `work_end` must follow,
 * on any thread. Calls may nest. */
bool work_begin(Error *error);
void work_end(void);

/* Changes with each fork, in the child. Threads and GPUs from before that are gone. */
unsigned fork_count(void);

/* Brackets work that nobody waits for. The process finishes it before it exits, since that
 * destroys the globals of the libraries that it is using. */
void stray_work_begin(void);
void stray_work_end(void);
