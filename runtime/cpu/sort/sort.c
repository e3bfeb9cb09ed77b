/* A radix sort on normalised keys, from the top bits down.
 *
 * A run of items is split into buckets by the highest bits in which they differ,
 * until it fits the cache. A run whose words are all equal fetches the next in
 * which it may differ. Splitting is stable, so rows that tie stay in the order of
 * their numbers.
 *
 * Threads share the passes over a large run. The small buckets of all such runs
 * wait in a backlog, from which threads take one each, so skew costs no parallelism.
 *
 * With a focus it is a selection: a bucket that has none of the places in focus is left as it is.
 */

#include "runtime/cpu/sort/sort.h"

#include "runtime/cpu/sort/best.h"
#include "runtime/cpu/sort/split.h"
#include "runtime/ranges.h"
#include "support/arena.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum {
    COMPARED_ROWS = 24,
    SMALLEST_CACHED_ROWS = 100,
    /* A longer run is split if it is only partly in focus. */
    SELECTED_ROWS = 512,
    BACKLOG_LIMIT = 2 * BUCKET_LIMIT,
    SMALLEST_BACKLOG_LIMIT = 50,
    THREAD_LIMIT = 64,
    /* No piece is longer, so that a pass can be cancelled. */
    PIECE_ROWS = 1 << 20,
    SMALLEST_PIECE_ROWS = 4096,
    SHARED_ROWS = 16384,
    SMALLEST_SHARED_ROWS = 128,
};

typedef struct {
    int count;
    Run runs[BACKLOG_LIMIT];
} Backlog;

typedef struct {
    Encoder encoder;
    const Resources *resources;
    int32_t *order; /* the result */
    int32_t wanted;
    Focus focus;
    int threads;
    int32_t piece_rows;
    int32_t cached_rows; /* a longer run is split */
    int32_t shared_rows; /* a longer run is shared between threads */
    Tally *tallies;
    Backlog *backlog; /* null for a thread that sorts a run by itself */
    /* Null, or `cached_rows` for each worker; for a thread by itself, its own. They stay in its
     * cache from run to run, whereas each run's own spare would have to come from memory. */
    Item *spares;
} Sort;

static void emit(const Sort *sort, Run run)
{
    if (run.begin < sort->wanted)
        sort->encoder.vectors->sort.list_rows(run.items, MIN(run.count, sort->wanted - run.begin),
                                              sort->encoder.layout.row_bits,
                                              sort->order + run.begin);
}

typedef struct {
    const Sort *sort;
    Run run;
} Emission;

static void emit_range(void *context, int64_t begin, int64_t end)
{
    const Emission *emission = context;
    Run run = emission->run;
    emit(emission->sort, (Run){.items = run.items + begin,
                               .begin = run.begin + (int32_t)begin,
                               .count = (int32_t)(end - begin)});
}

static bool sort_run(const Sort *sort, Run run, Contents contents);

static bool sort_waiting_run(void *context, int worker, int64_t number)
{
    const Sort *sort = context;
    Sort alone = *sort;
    alone.backlog = NULL;
    if (alone.spares)
        alone.spares += (int64_t)worker * sort->cached_rows;
    return sort_run(&alone, sort->backlog->runs[number], HOLD_WORDS);
}

static bool clear_backlog(const Sort *sort)
{
    int count = sort->backlog->count;
    sort->backlog->count = 0;
    return for_each_task(sort->resources, count, INT64_MAX, sort_waiting_run, (void *)sort);
}

/* For a run that is shared. Each thread gets as many. */
static int count_pieces(const Sort *sort, int32_t rows)
{
    return sort->threads * (int)divide_rounding_up(rows, (int64_t)sort->threads * sort->piece_rows);
}

static bool is_out_of_focus(Run run)
{
    return run.focus_end > 0 &&
           (run.begin >= run.focus_end || run.begin + run.count <= run.focus_begin);
}

/* Once the digit reaches the last key, the rows that tie on the others are a group of buckets.
 * The places in focus have a margin, so that it does not matter how a share of them is rounded. */
static Run focused_bucket(const Sort *sort, const Split *split, int number)
{
    enum { MARGIN = 2 };
    const KeyLayout *layout = &sort->encoder.layout;
    Run bucket = bucket_of(split, number);
    int64_t digit_end = (split->run.word + 1) * layout->word_bits + layout->row_bits - split->shift;
    if (bucket.focus_end > 0 || digit_end < layout->last_key_begin ||
        sort->focus.low_percent + sort->focus.high_percent == 0)
        return bucket;
    int size = MIN(1 << MIN(digit_end - layout->last_key_begin, SPLIT_BITS), split->buckets);
    int64_t begin = bucket_of(split, number & -size).begin;
    int64_t end = split->run.begin + split->ends[number | (size - 1)], count = end - begin;
    bucket.focus_begin = (int32_t)(begin + count * sort->focus.low_percent / 100 - MARGIN);
    bucket.focus_end = (int32_t)MIN(end - count * sort->focus.high_percent / 100 + MARGIN, end);
    return bucket;
}

static int32_t longest_unsplit(const Sort *sort, Run run)
{
    if (sort->backlog)
        return sort->shared_rows;
    bool is_partly_in_focus = run.focus_end > 0 && run.focus_end - run.focus_begin < run.count / 2;
    return is_partly_in_focus ? MIN(SELECTED_ROWS, sort->cached_rows) : sort->cached_rows;
}

/* Leaves in `run` the bucket that is still unsorted for having most of the items, or else an empty
 * one. So calls nest only as often as a run can be halved, however long the keys are. */
static bool split_run(const Sort *sort, Run *run, Contents contents)
{
    Tally own;
    int32_t ends[BUCKET_LIMIT];
    bool shared = sort->backlog;
    Split split = {&sort->encoder,
                   sort->resources,
                   *run,
                   contents,
                   shared ? count_pieces(sort, run->count) : 1,
                   shared ? sort->tallies : &own,
                   .ends = ends};
    run->count = 0;
    if (is_out_of_focus(split.run) || !split_into_buckets(&split))
        return for_each_range(sort->resources, split.run.count, range_rows(sort->resources),
                              emit_range, &(Emission){sort, split.run});
    for (int number = 0; number < split.buckets; number++) {
        Run bucket = focused_bucket(sort, &split, number);
        if (bucket.count > split.run.count / 2)
            *run = bucket;
        else if (!sort_run(sort, bucket, HOLD_WORDS))
            return false;
    }
    return true;
}

/* Returns false on being cancelled. */
static bool sort_run(const Sort *sort, Run run, Contents contents)
{
    Backlog *backlog = sort->backlog;
    for (; run.count > longest_unsplit(sort, run) && run.begin < sort->wanted;
         contents = HOLD_WORDS)
        if (!split_run(sort, &run, contents))
            return false;
    if (run.count == 0 || run.begin >= sort->wanted)
        return true;
    if (backlog) {
        backlog->runs[backlog->count++] = run;
        return backlog->count <
                   capacity_for(sort->resources, BACKLOG_LIMIT, SMALLEST_BACKLOG_LIMIT) ||
               clear_backlog(sort);
    }
    run.spare = sort->spares ? sort->spares : run.spare;
    fill_items(&sort->encoder, run, contents);
    if (!is_out_of_focus(run))
        sort_cached_run(&sort->encoder, run, sort->wanted);
    emit(sort, run);
    return !is_cancelled(sort->resources);
}

static bool sort_shared_run(Sort *sort, Run run)
{
    MemoryPool *memory = sort->resources->memory;
    sort->tallies = memory_allocate(memory, (size_t)count_pieces(sort, run.count) * sizeof(Tally));
    sort->backlog = memory_allocate(memory, sizeof(Backlog));
    int64_t spare_rows = (int64_t)worker_count(sort->resources) * sort->cached_rows;
    bool wants_spares = spare_rows < run.count;
    sort->spares = wants_spares ? memory_allocate(memory, (size_t)spare_rows * sizeof(Item)) : NULL;
    if (sort->backlog)
        sort->backlog->count = 0;
    bool sorted = sort->tallies && sort->backlog && (sort->spares || !wants_spares) &&
                  sort_run(sort, run, HOLD_NOTHING) && clear_backlog(sort);
    memory_free(memory, sort->spares);
    memory_free(memory, sort->backlog);
    memory_free(memory, sort->tallies);
    return sorted;
}

static bool sort_measured(Sort *sort, int32_t rows)
{
    Item *items = memory_allocate(sort->resources->memory, 2 * (size_t)rows * sizeof *items);
    if (!items)
        return false;
    Run run = {items, items + rows, .count = rows};
    bool sorted =
        rows > sort->shared_rows ? sort_shared_run(sort, run) : sort_run(sort, run, HOLD_NOTHING);
    memory_free(sort->resources->memory, items);
    return sorted;
}

static int compare_listed_rows(const void *left, const void *right, void *layout)
{
    return compare_rows(layout, *(const int32_t *)left, *(const int32_t *)right);
}

/* A handful of rows are compared as they are. */
static void sort_by_comparing(Sort *sort, int32_t count)
{
    int32_t rows[COMPARED_ROWS];
    for (int32_t row = 0; row < count; row++)
        rows[row] = row;
    qsort_r(rows, (size_t)count, sizeof *rows, compare_listed_rows, &sort->encoder.layout);
    memcpy(sort->order, rows, (size_t)sort->wanted * sizeof *rows);
}

static void plan_sharing(Sort *sort, int32_t rows)
{
    ThreadPool *threads = sort->resources->threads;
    int32_t least = (int32_t)capacity_for(sort->resources, SHARED_ROWS, SMALLEST_SHARED_ROWS);
    sort->threads = threads && rows >= least ? MIN(thread_pool_size(threads), THREAD_LIMIT) : 1;
    sort->piece_rows = (int32_t)capacity_for(sort->resources, PIECE_ROWS, SMALLEST_PIECE_ROWS);
    sort->cached_rows =
        (int32_t)capacity_for(sort->resources, CACHED_RUN_ROWS, SMALLEST_CACHED_ROWS);
    int32_t balanced = sort->threads > 1 ? MAX(least, rows / sort->threads / 4) : INT32_MAX;
    sort->shared_rows = MIN(balanced, sort->piece_rows);
}

static bool sort_into(const SortKey *keys, int key_count, int32_t rows, int32_t wanted, Focus focus,
                      const Resources *resources, int32_t *order)
{
    Sort sort = {encoder_start(keys, key_count, rows, resources), resources, order,
                 .wanted = wanted, .focus = focus};
    if (rows <= COMPARED_ROWS) {
        sort_by_comparing(&sort, rows);
        return true;
    }
    plan_sharing(&sort, rows);
    bool sorted = encoder_measure(&sort.encoder, rows, count_pieces(&sort, rows), resources) &&
                  sort_measured(&sort, rows);
    memory_free(resources->memory, sort.encoder.layout.fields);
    return sorted;
}

bool sort_all_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, int32_t *order)
{
    return sort_into(keys, key_count, rows, wanted, (Focus){0}, resources, order);
}

int32_t *sort_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, Error *error)
{
    return sort_rows_in_focus(keys, key_count, rows, wanted, (Focus){0}, resources, error);
}

int32_t *sort_rows_in_focus(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                            Focus focus, const Resources *resources, Error *error)
{
    wanted = MIN(wanted, rows);
    int32_t *order = memory_allocate(resources->memory, (size_t)wanted * sizeof *order);
    bool sorted = order != NULL;
    if (sorted && wanted > 0)
        sorted = are_few_wanted(rows, wanted, resources)
                     ? pick_best_rows(keys, key_count, rows, wanted, resources, order)
                     : sort_into(keys, key_count, rows, wanted, focus, resources, order);
    if (check_not_cancelled(resources, error) &&
        (sorted || memory_error(resources->memory, error, "sorting")))
        return order;
    memory_free(resources->memory, order);
    return NULL;
}

SPECIALISED void gather_as(size_t size, char *target, const char *source, const int32_t *rows,
                           int32_t count)
{
    for (int32_t index = 0; index < count; index++)
        memmove(target + (size_t)index * size, source + (size_t)rows[index] * size, size);
}

void gather_elements(void *target, Array source, const int32_t *rows, int32_t count)
{
    size_t size = machine_size(source.type);
    switch (size) {
    case 4: gather_as(4, target, source.data, rows, count); break;
    case 8: gather_as(8, target, source.data, rows, count); break;
    case 16: gather_as(16, target, source.data, rows, count); break;
    default: gather_as(size, target, source.data, rows, count); break;
    }
}
