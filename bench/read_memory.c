/* Prints how many bytes a second some threads can read from memory, which is the ceiling of a
 * scan. It uses nothing of tqpc.
 *
 * A core's prefetchers reach their limit only when they follow several streams, as they do in a
 * scan of several columns. So each thread reads its part of the buffer as 1, 2, 4 and then 8
 * streams, and the best run of all counts. */

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { MOST_THREADS = 1024, MOST_STREAMS = 8, RUNS = 5, MEBIBYTE = 1 << 20, HUGE_PAGE = 2 << 20 };

typedef uint64_t Line __attribute__((vector_size(64)));
enum { WORDS_PER_LINE = sizeof(Line) / sizeof(uint64_t) };

typedef struct {
    Line *lines;
    size_t count, streams;
    uint64_t sum;
} Part;

/* Each thread touches its own part first, which puts it in the memory nearest to it. */
static void *fill(void *argument)
{
    Part *part = argument;
    for (size_t line = 0; line < part->count; line++)
        part->lines[line] = (Line){line};
    return NULL;
}

static void *add_up(void *argument)
{
    Part *part = argument;
    size_t length = part->count / part->streams;
    Line sums = {0};
    for (size_t line = 0; line < length; line++)
        for (size_t stream = 0; stream < part->streams; stream++)
            sums += part->lines[stream * length + line];
    part->sum = 0;
    for (int word = 0; word < WORDS_PER_LINE; word++)
        part->sum += sums[word];
    return NULL;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool on_each_part(void *(*work)(void *), Part *parts, size_t count)
{
    pthread_t threads[MOST_THREADS];
    size_t started = 0;
    while (started < count && pthread_create(&threads[started], NULL, work, &parts[started]) == 0)
        started++;
    for (size_t index = 0; index < started; index++)
        pthread_join(threads[index], NULL);
    return started == count;
}

/* Zero unless every thread ran, and read all that it had written. */
static double reading_rate(Part *parts, size_t count, size_t streams)
{
    for (size_t index = 0; index < count; index++)
        parts[index].streams = streams;
    double start = now();
    bool is_right = on_each_part(add_up, parts, count);
    double seconds = now() - start, bytes = 0;
    for (const Part *part = parts; part < parts + count; part++) {
        is_right = is_right && part->sum == part->count * (part->count - 1) / 2;
        bytes += (double)(part->count * sizeof(Line));
    }
    return is_right ? bytes / seconds : 0;
}

static double best_rate(Line *lines, size_t line_count, size_t threads)
{
    /* Streams that are a power of two apart would compete for the same sets of the cache. */
    size_t share = ((line_count / threads / MOST_STREAMS - 1) | 1) * MOST_STREAMS;
    Part parts[MOST_THREADS];
    for (size_t index = 0; index < threads; index++)
        parts[index] = (Part){.lines = lines + index * share, .count = share};
    if (!on_each_part(fill, parts, threads))
        return 0;
    double best = 0;
    for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2)
        for (int run = 0; run < RUNS; run++) {
            double rate = reading_rate(parts, threads, streams);
            if (rate == 0)
                return 0;
            best = rate > best ? rate : best;
        }
    return best;
}

int main(int count, char **arguments)
{
    size_t threads = count == 3 ? strtoul(arguments[1], NULL, 10) : 0;
    size_t pages = count == 3 ? strtoul(arguments[2], NULL, 10) / (HUGE_PAGE / MEBIBYTE) : 0;
    if (threads < 1 || threads > MOST_THREADS || pages < 1 || pages > SIZE_MAX / HUGE_PAGE) {
        fprintf(stderr, "usage: bench_read_memory THREADS MEBIBYTES\n");
        return 2;
    }
    size_t size = pages * HUGE_PAGE;
    Line *lines = aligned_alloc(HUGE_PAGE, size);
    if (lines)
        madvise(lines, size, MADV_HUGEPAGE);
    double rate = lines ? best_rate(lines, size / sizeof(Line), threads) : 0;
    free(lines);
    if (rate == 0) {
        fprintf(stderr, "error: cannot read %zu bytes on %zu threads\n", size, threads);
        return 1;
    }
    printf("%.0f\n", rate);
    return 0;
}
