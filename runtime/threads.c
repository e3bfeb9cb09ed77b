/* The caller opens a job, works on it, closes it, and waits only for the
 * workers that came in meanwhile. A worker that is asleep or has no processor
 * therefore delays nobody.
 *
 * A query opens dozens of jobs in a few milliseconds, and waking a thread takes
 * tens of microseconds, so every wait spins for a moment before it sleeps. */

#include "runtime/threads.h"

#include "runtime/process.h"
#include "support/clock.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const double spin_seconds = 1e-4;

typedef struct {
    Task task;
    void *context;
    int64_t count;
    _Atomic int64_t next;
    atomic_bool failed;
} Job;

/* A place to sleep until some condition holds. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_int sleepers;
} Signal;

typedef struct {
    ThreadPool *pool;
    pthread_t thread;
    int number;
    uint64_t jobs_seen;
} Worker;

struct ThreadPool {
    int size, started;
    unsigned forks; /* that had happened when the workers were started */
    atomic_bool busy, stopping;
    _Atomic(Job *) job; /* null unless one is open */
    _Atomic uint64_t jobs_opened;
    atomic_int inside; /* the workers that may hold the job */
    Signal opened, emptied;
    Worker workers[];
};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void wait_until(Signal *signal, bool (*holds)(const Worker *), const Worker *worker)
{
    for (double deadline = clock_seconds() + spin_seconds; clock_seconds() < deadline; relax())
        if (holds(worker))
            return;
    pthread_mutex_lock(&signal->lock);
    signal->sleepers++;
    while (!holds(worker))
        pthread_cond_wait(&signal->changed, &signal->lock);
    signal->sleepers--;
    pthread_mutex_unlock(&signal->lock);
}

/* A sleeper counts itself before it tests its condition, and the condition is
 * made true before this reads the count, so no wake-up is lost. */
static void wake(Signal *signal)
{
    if (signal->sleepers == 0)
        return;
    pthread_mutex_lock(&signal->lock);
    pthread_cond_broadcast(&signal->changed);
    pthread_mutex_unlock(&signal->lock);
}

static bool has_news(const Worker *worker)
{
    return worker->pool->jobs_opened != worker->jobs_seen || worker->pool->stopping;
}

static bool is_alone(const Worker *worker)
{
    return worker->pool->inside == 0;
}

static void work_on(Job *job, int worker)
{
    while (!job->failed) {
        int64_t task = atomic_fetch_add(&job->next, 1);
        if (task >= job->count)
            return;
        if (!job->task(job->context, worker, task))
            job->failed = true;
    }
}

static void *run_worker(void *argument)
{
    Worker *worker = argument;
    ThreadPool *pool = worker->pool;
    for (;;) {
        wait_until(&pool->opened, has_news, worker);
        if (pool->stopping)
            return NULL;
        worker->jobs_seen = pool->jobs_opened;
        pool->inside++;
        Job *job = pool->job;
        if (job)
            work_on(job, worker->number);
        if (--pool->inside == 0)
            wake(&pool->emptied);
    }
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

/* If the system refuses a thread, those that exist do its share. */
static void start_workers(ThreadPool *pool, int64_t wanted)
{
    for (; pool->started < wanted && pool->started < pool->size; pool->started++) {
        Worker *worker = &pool->workers[pool->started];
        if (!thread_start(&worker->thread, run_worker, worker))
            break;
    }
}

static void reset_to_no_workers(ThreadPool *pool)
{
    pool->forks = fork_count();
    pool->started = 1;
    pool->inside = 0;
    pool->opened = (Signal){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
    pool->emptied = (Signal){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
}

/* A child has none of its parent's workers, but has the locks and counts that they left. */
static void recover_from_fork(ThreadPool *pool)
{
    if (pool->forks != fork_count())
        reset_to_no_workers(pool);
}

int processor_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

ThreadPool *thread_pool_create(int count)
{
    int size = count > 0 ? count : processor_count();
    ThreadPool *pool = malloc(sizeof *pool + (size_t)size * sizeof(Worker));
    if (!pool)
        return NULL;
    *pool = (ThreadPool){.size = size};
    reset_to_no_workers(pool);
    for (int number = 0; number < size; number++)
        pool->workers[number] = (Worker){.pool = pool, .number = number};
    return pool;
}

void thread_pool_destroy(ThreadPool *pool)
{
    if (!pool)
        return;
    recover_from_fork(pool);
    pool->stopping = true;
    wake(&pool->opened);
    for (int number = 1; number < pool->started; number++)
        pthread_join(pool->workers[number].thread, NULL);
    free(pool);
}

int thread_pool_size(const ThreadPool *pool)
{
    return pool->size;
}

bool parallel_for(ThreadPool *pool, int64_t count, Task task, void *context)
{
    Job job = {.task = task, .context = context, .count = count};
    if (count <= 1 || !pool || pool->size == 1 || atomic_exchange(&pool->busy, true)) {
        work_on(&job, 0);
        return !job.failed;
    }
    recover_from_fork(pool);
    pool->job = &job;
    pool->jobs_opened++;
    wake(&pool->opened);
    start_workers(pool, count);
    work_on(&job, 0);
    pool->job = NULL;
    wait_until(&pool->emptied, is_alone, &pool->workers[0]);
    pool->busy = false;
    return !job.failed;
}
