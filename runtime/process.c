#include "runtime/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* The library's only mutable global, since forks and exits happen to a whole process. */
static struct {
    pthread_once_t watching;
    atomic_int working, straying;
    atomic_uint forks;
    atomic_bool forked_amid_work;
} process = {.watching = PTHREAD_ONCE_INIT};

static void enter_child(void)
{
    process.forks++;
    process.straying = 0;
    if (process.working > 0)
        process.forked_amid_work = true;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

bool work_begin(Error *error)
{
    if (process.forked_amid_work) {
        error_set(error, ERROR_USAGE, NO_SPAN,
                  "tqpc cannot work in this process, which was forked while tqpc was at work");
        error_hint(error, "fork between queries, or start a new program, as the method \"spawn\" "
                          "of Python's multiprocessing does");
        return false;
    }
    pthread_once(&process.watching, watch_for_forks);
    process.working++;
    return true;
}

void work_end(void)
{
    process.working--;
}

unsigned fork_count(void)
{
    return process.forks;
}

static void wait_for_strays(void)
{
    while (process.straying > 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* The latest handler runs first, so it is added anew, after those of any library loaded since. */
void stray_work_begin(void)
{
    process.straying++;
    atexit(wait_for_strays);
}

void stray_work_end(void)
{
    process.straying--;
}
