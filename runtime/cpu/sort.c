/* A radix sort on normalised keys, from the top bits down.
 *
 * A run of items is split into buckets by the highest bits in which they differ,
 * until it fits the cache. A run whose words are all equal fetches its next
 * word. Splitting is stable, so rows that tie stay in the order of their
 * numbers. Threads share the passes over a large run and then take its small
 * buckets one each, so skew costs no parallelism. */

#include "runtime/cpu/sort.h"

#include "runtime/cpu/sort_best.h"
#include "runtime/cpu/sort_cached.h"
#include "runtime/ranges.h"
#include "support/arena.h"
#include "support/integers.h"

#include <string.h>

enum {
    COMPARED_ROWS = 24,
    SMALLEST_CACHED_ROWS = 100,
    /* A run is split into buckets of about this many rows, or else into this few. */
    BUCKET_ROWS = 1024,
    LEAST_DIGIT_BITS = 6,
    /* Items that follow one in its bucket, by when the next cache line must have come. */
    WRITE_AHEAD = 12,
    DIGIT_BITS = 11,
    BUCKET_LIMIT = 1 << DIGIT_BITS,
    THREAD_LIMIT = 64,
    /* No piece is longer, so that a pass can be cancelled. */
    PIECE_ROWS = 1 << 20,
    SMALLEST_PIECE_ROWS = 4096,
    SHARED_ROWS = 16384,
    SMALLEST_SHARED_ROWS = 128,
};

/* What one pass over one piece of a run finds. */
typedef struct {
    ItemSurvey survey;
    int32_t counts[BUCKET_LIMIT];
} Tally;

typedef struct {
    Encoder encoder;
    const Resources *resources;
    int32_t *order; /* the result */
    int32_t wanted;
    int threads;
    int32_t piece_rows;
    int32_t shared_rows; /* a run of this size is shared between threads */
    Tally *tallies;
} Sort;

/* What the items of a run hold so far. */
typedef enum { HOLD_NOTHING, HOLD_ROWS, HOLD_WORDS } Contents;

typedef struct {
    const Sort *sort;
    Run run;
    int pieces;
    Tally *tallies;
    Contents contents;
    int shift, buckets;
    const int32_t *ends;
} Split;

static void emit(const Sort *sort, Run run)
{
    if (run.begin < sort->wanted)
        sort->encoder.vectors->sort.list_rows(run.items, MIN(run.count, sort->wanted - run.begin),
                                              sort->encoder.layout.row_bits,
                                              sort->order + run.begin);
}

static void fill_items(const Encoder *encoder, Run run, Contents contents)
{
    if (contents == HOLD_NOTHING)
        encode_rows(encoder, run.begin, run.items, run.count);
    else if (contents == HOLD_ROWS)
        encode_items(&encoder->layout, run.word, run.items, run.count, true);
}

static Run piece_of(const Split *split, int64_t piece)
{
    Run run = split->run;
    int32_t begin = piece_begin(run.count, split->pieces, piece);
    int32_t end = piece_begin(run.count, split->pieces, piece + 1);
    return (Run){run.items + begin, NULL, run.begin + begin, end - begin, run.word};
}

static bool survey_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split *split = context;
    Run piece = piece_of(split, number);
    fill_items(&split->sort->encoder, piece, split->contents);
    split->tallies[number].survey =
        split->sort->encoder.vectors->sort.survey(piece.items, piece.count);
    return true;
}

static bool emit_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    emit(((const Split *)context)->sort, piece_of(context, number));
    return true;
}

static bool count_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split split = *(const Split *)context;
    Run piece = piece_of(&split, number);
    int32_t *counts = split.tallies[number].counts;
    memset(counts, 0, (size_t)split.buckets * sizeof *counts);
    for (int32_t index = 0; index < piece.count; index++)
        counts[piece.items[index] >> split.shift & (Item)(split.buckets - 1)]++;
    return true;
}

static bool scatter_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split split = *(const Split *)context;
    Run piece = piece_of(&split, number);
    int32_t *next = split.tallies[number].counts;
    for (int32_t index = 0; index < piece.count; index++) {
        Item item = piece.items[index];
        Item *place = &split.run.spare[next[item >> split.shift & (Item)(split.buckets - 1)]++];
        __builtin_prefetch(place + WRITE_AHEAD, 1);
        *place = item;
    }
    return true;
}

/* Returns false on being cancelled. */
static bool run_tasks(Split *split, int count, Task task)
{
    return for_each_task(split->sort->resources, count, split->pieces > 1 ? INT64_MAX : 0, task,
                         split);
}

static ItemSurvey unite_surveys(const Split *split)
{
    ItemSurvey whole = split->tallies[0].survey;
    for (int piece = 1; piece < split->pieces; piece++) {
        ItemSurvey survey = split->tallies[piece].survey;
        const Item *first = piece_of(split, piece).items;
        whole = (ItemSurvey){whole.any_set | survey.any_set, whole.all_set & survey.all_set,
                             whole.ascending && survey.ascending && first[-1] < first[0]};
    }
    return whole;
}

/* Moves on to the first word in which the items differ, and picks its top differing
 * bits as the digit. Returns false if there is no such word, if they are in order, or on
 * being cancelled. */
static bool choose_digit(Split *split)
{
    const KeyLayout *layout = &split->sort->encoder.layout;
    for (;; split->run.word++, split->contents = HOLD_ROWS) {
        if (!run_tasks(split, split->pieces, survey_piece))
            return false;
        ItemSurvey survey = unite_surveys(split);
        Item differing = (survey.any_set ^ survey.all_set) >> layout->row_bits;
        bool settled = !differing || survey.ascending;
        if (split->run.word * layout->word_bits >= layout->bits ||
            (settled && is_deciding_word(layout, split->run.word)))
            return false;
        if (differing) {
            int top = 64 - bits_leading_zeros(differing);
            int useful = MAX(ceiling_log2(split->run.count / BUCKET_ROWS + 1), LEAST_DIGIT_BITS);
            int bits = MIN(top - bits_trailing_zeros(differing), MIN(useful, DIGIT_BITS));
            split->shift = layout->row_bits + top - bits;
            split->buckets = 1 << bits;
            return true;
        }
    }
}

/* Turns the counts into where each piece starts to write in each bucket. */
static void place_buckets(const Split *split, int32_t *ends)
{
    int32_t next = 0;
    for (int bucket = 0; bucket < split->buckets; bucket++) {
        for (int piece = 0; piece < split->pieces; piece++) {
            int32_t count = split->tallies[piece].counts[bucket];
            split->tallies[piece].counts[bucket] = next;
            next += count;
        }
        ends[bucket] = next;
    }
}

static Run bucket_of(const Split *split, int64_t bucket)
{
    Run run = split->run;
    int32_t begin = bucket > 0 ? split->ends[bucket - 1] : 0;
    return (Run){run.spare + begin, run.items + begin, run.begin + begin,
                 split->ends[bucket] - begin, run.word};
}

static void split_run(const Sort *sort, Run run, Contents contents);

static void sort_run(const Sort *sort, Run run, Contents contents)
{
    if (run.begin >= sort->wanted)
        return;
    if (run.count >= sort->shared_rows ||
        run.count > capacity_for(sort->resources, CACHED_RUN_ROWS, SMALLEST_CACHED_ROWS)) {
        split_run(sort, run, contents);
        return;
    }
    fill_items(&sort->encoder, run, contents);
    sort_cached_run(&sort->encoder, run, sort->wanted);
    emit(sort, run);
}

static bool sort_small_bucket(void *context, int worker, int64_t bucket)
{
    (void)worker;
    const Split *split = context;
    Run run = bucket_of(split, bucket);
    if (run.count > 0 && run.count < split->sort->shared_rows)
        sort_run(split->sort, run, HOLD_WORDS);
    return true;
}

/* For a run that is shared. Each thread gets as many. */
static int count_pieces(const Sort *sort, int32_t rows)
{
    return sort->threads * (int)divide_rounding_up(rows, (int64_t)sort->threads * sort->piece_rows);
}

static void split_run(const Sort *sort, Run run, Contents contents)
{
    Tally own;
    int32_t ends[BUCKET_LIMIT];
    bool shared = run.count >= sort->shared_rows;
    Split split = {sort,
                   run,
                   shared ? count_pieces(sort, run.count) : 1,
                   shared ? sort->tallies : &own,
                   contents,
                   .ends = ends};
    if (!choose_digit(&split)) {
        if (!sort->encoder.layout.complete)
            sort_ties(&sort->encoder.layout, split.run, sort->resources);
        run_tasks(&split, split.pieces, emit_piece);
        return;
    }
    if (!run_tasks(&split, split.pieces, count_piece))
        return;
    place_buckets(&split, ends);
    if (!run_tasks(&split, split.pieces, scatter_piece) ||
        !run_tasks(&split, split.buckets, sort_small_bucket))
        return;
    for (int bucket = 0; shared && bucket < split.buckets; bucket++)
        if (bucket_of(&split, bucket).count >= sort->shared_rows)
            sort_run(sort, bucket_of(&split, bucket), HOLD_WORDS);
}

static bool sort_measured(Sort *sort, int32_t rows)
{
    MemoryPool *memory = sort->resources->memory;
    Item *items = memory_allocate(memory, 2 * (size_t)rows * sizeof *items);
    sort->tallies = memory_allocate(memory, (size_t)count_pieces(sort, rows) * sizeof(Tally));
    bool ready = items && sort->tallies;
    if (ready)
        sort_run(sort, (Run){items, items + rows, 0, rows, 0}, HOLD_NOTHING);
    memory_free(memory, sort->tallies);
    memory_free(memory, items);
    return ready;
}

static void plan_sharing(Sort *sort, int32_t rows)
{
    ThreadPool *threads = sort->resources->threads;
    int32_t least = (int32_t)capacity_for(sort->resources, SHARED_ROWS, SMALLEST_SHARED_ROWS);
    sort->threads = threads && rows >= least ? MIN(thread_pool_size(threads), THREAD_LIMIT) : 1;
    sort->piece_rows = (int32_t)capacity_for(sort->resources, PIECE_ROWS, SMALLEST_PIECE_ROWS);
    int32_t balanced = sort->threads > 1 ? MAX(least, rows / sort->threads / 4) : INT32_MAX;
    sort->shared_rows = MIN(balanced, sort->piece_rows);
}

bool sort_all_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, int32_t *order)
{
    Sort sort = {encoder_start(keys, key_count, rows, resources), resources, order,
                 .wanted = wanted};
    plan_sharing(&sort, rows);
    /* A handful of rows are compared as they are. */
    bool sorted = (rows <= COMPARED_ROWS ||
                   encoder_measure(&sort.encoder, rows, count_pieces(&sort, rows), resources)) &&
                  sort_measured(&sort, rows);
    memory_free(resources->memory, sort.encoder.layout.fields);
    return sorted && !is_cancelled(resources);
}

int32_t *sort_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, Error *error)
{
    wanted = MIN(wanted, rows);
    int32_t *order = memory_allocate(resources->memory, (size_t)wanted * sizeof *order);
    bool sorted = order != NULL;
    if (sorted && wanted > 0)
        sorted = are_few_wanted(rows, wanted, resources)
                     ? pick_best_rows(keys, key_count, rows, wanted, resources, order)
                     : sort_all_rows(keys, key_count, rows, wanted, resources, order);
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
