/* A radix sort on normalised keys, from the top bits down.
 *
 * A run of items is split into buckets by the highest bits in which they differ,
 * until it fits the cache. A run whose words are all equal fetches its next
 * word. Splitting is stable, so rows that tie stay in the order of their
 * numbers. Threads share the passes over a large run and then take its small
 * buckets one each, so skew costs no parallelism.
 *
 * When few rows are wanted, each thread first picks the best of its own rows.
 * The worst of those so far is a threshold, which most rows fail in one comparison. */

#include "runtime/cpu/sort.h"

#include "runtime/cpu/sort_cached.h"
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
    PIECE_LIMIT = 64,
    SHARED_ROWS = 16384,
    SMALLEST_SHARED_ROWS = 128,
    /* The top-k path is taken if each thread has this many rows for each that is wanted. */
    ROWS_PER_WANTED = 16,
    CANDIDATE_BLOCK = 512,
    SMALLEST_CANDIDATE_BLOCK = 8,
};

/* What one pass over one piece of a run finds. */
typedef struct {
    ItemSurvey survey;
    int32_t counts[BUCKET_LIMIT];
} Tally;

typedef struct {
    KeyLayout layout;
    const Resources *resources;
    int32_t *order; /* the result */
    int32_t wanted;
    int pieces;          /* into which a shared run is cut */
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

static bool comes_before(const KeyLayout *layout, bool deciding, Item left, Item right)
{
    if (deciding || (left ^ right) >> layout->row_bits)
        return left < right;
    return compare_rows(layout, item_row(layout, left), item_row(layout, right)) < 0;
}

static void emit(const Sort *sort, Run run)
{
    int32_t count = MIN(run.count, sort->wanted - run.begin), *order = sort->order + run.begin;
    int row_bits = sort->layout.row_bits;
    for (int32_t index = 0; index < count; index++)
        order[index] = row_of_item(run.items[index], row_bits);
}

static void number_items(Item *items, int32_t first_row, int32_t count)
{
    for (int32_t index = 0; index < count; index++)
        items[index] = (Item)first_row + (Item)index;
}

static void fill_items(const KeyLayout *layout, Run run, Contents contents)
{
    for (int32_t done = 0; contents != HOLD_WORDS && done < run.count; done += BUCKET_ROWS) {
        int32_t count = MIN(run.count - done, BUCKET_ROWS);
        if (contents == HOLD_NOTHING)
            number_items(run.items + done, run.begin + done, count);
        encode_items(layout, run.word, run.items + done, count, contents == HOLD_ROWS);
    }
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
    fill_items(&split->sort->layout, piece, split->contents);
    split->tallies[number].survey = survey_items(piece.items, piece.count);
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

static void run_tasks(Split *split, int count, Task task)
{
    parallel_for(split->pieces > 1 ? split->sort->resources->threads : NULL, count, task, split);
}

static ItemSurvey survey_run(Split *split)
{
    run_tasks(split, split->pieces, survey_piece);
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
 * bits as the digit. Returns false if there is no such word, or they are in order. */
static bool choose_digit(Split *split)
{
    const KeyLayout *layout = &split->sort->layout;
    for (;; split->run.word++, split->contents = HOLD_ROWS) {
        ItemSurvey survey = survey_run(split);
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
    fill_items(&sort->layout, run, contents);
    sort_cached_run(&sort->layout, run, sort->wanted);
    emit(sort, run);
}

static bool sort_small_bucket(void *context, int worker, int64_t bucket)
{
    (void)worker;
    const Split *split = context;
    Run run = bucket_of(split, bucket);
    if (run.count > 0 && run.count < split->sort->shared_rows)
        sort_run(split->sort, run, HOLD_WORDS);
    return !is_cancelled(split->sort->resources);
}

static void split_run(const Sort *sort, Run run, Contents contents)
{
    if (is_cancelled(sort->resources))
        return;
    Tally own;
    int32_t ends[BUCKET_LIMIT];
    bool shared = run.count >= sort->shared_rows;
    Split split = {sort,     run,         shared ? sort->pieces : 1, shared ? sort->tallies : &own,
                   contents, .ends = ends};
    if (!choose_digit(&split)) {
        if (!sort->layout.complete)
            sort_cached_run(&sort->layout, split.run, sort->wanted);
        run_tasks(&split, split.pieces, emit_piece);
        return;
    }
    run_tasks(&split, split.pieces, count_piece);
    place_buckets(&split, ends);
    run_tasks(&split, split.pieces, scatter_piece);
    run_tasks(&split, split.buckets, sort_small_bucket);
    for (int bucket = 0; shared && bucket < split.buckets; bucket++)
        if (bucket_of(&split, bucket).count >= sort->shared_rows)
            sort_run(sort, bucket_of(&split, bucket), HOLD_WORDS);
}

/* The search for each piece's best rows. */
typedef struct {
    const Sort *sort;
    int32_t rows, block, capacity;
    Item *items;     /* for each piece, `capacity` candidates and as many spare */
    int32_t *orders; /* for each piece, its best rows */
} Picking;

/* Leaves the wanted candidates at the front, in order, with their first words. */
static void keep_best(const Sort *sort, Run candidates)
{
    sort_run(sort, candidates, HOLD_WORDS);
    if (is_cancelled(sort->resources))
        return;
    for (int32_t index = 0; index < sort->wanted; index++)
        candidates.items[index] = (Item)sort->order[index];
    encode_items(&sort->layout, 0, candidates.items, sort->wanted, true);
}

static bool pick_from_piece(void *context, int worker, int64_t piece)
{
    (void)worker;
    const Picking *picking = context;
    Sort sort = *picking->sort;
    sort.order = picking->orders + piece * sort.wanted;
    sort.shared_rows = INT32_MAX;
    Item *items = picking->items + 2 * piece * picking->capacity;
    Run candidates = {items, items + picking->capacity, 0, 0, 0};
    bool deciding = is_deciding_word(&sort.layout, 0), has_threshold = false;

    int32_t end = piece_begin(picking->rows, sort.pieces, piece + 1);
    for (int32_t row = piece_begin(picking->rows, sort.pieces, piece); row < end;) {
        int32_t count = MIN(end - row, picking->block);
        Item *block = items + candidates.count;
        number_items(block, row, count);
        encode_items(&sort.layout, 0, block, count, false);
        Item threshold = has_threshold ? items[sort.wanted - 1] : 0;
        for (int32_t index = 0; index < count; index++)
            if (!has_threshold || comes_before(&sort.layout, deciding, block[index], threshold))
                items[candidates.count++] = block[index];
        row += count;
        if (row == end || candidates.count + picking->block > picking->capacity) {
            keep_best(&sort, candidates);
            candidates.count = sort.wanted;
            has_threshold = true;
        }
        if (is_cancelled(sort.resources))
            return false;
    }
    return true;
}

/* Pieces follow the order of the rows, so candidates that tie are in that order too. */
static bool pick_candidates(const Sort *sort, int32_t rows, Item *candidates)
{
    const Resources *resources = sort->resources;
    int32_t block = (int32_t)capacity_for(resources, CANDIDATE_BLOCK, SMALLEST_CANDIDATE_BLOCK);
    Picking picking = {sort, rows, block, 2 * (sort->wanted + block), NULL, NULL};
    size_t picked = (size_t)sort->pieces * (size_t)sort->wanted;
    size_t item_count = 2 * (size_t)sort->pieces * (size_t)picking.capacity;
    picking.items =
        memory_allocate(resources->memory, item_count * sizeof(Item) + picked * sizeof(int32_t));
    if (!picking.items)
        return false;
    picking.orders = (int32_t *)&picking.items[item_count];
    bool finished = parallel_for(resources->threads, sort->pieces, pick_from_piece, &picking);
    for (size_t index = 0; finished && index < picked; index++)
        candidates[index] = (Item)picking.orders[index];
    memory_free(resources->memory, picking.items);
    return finished;
}

static bool sort_all(Sort *sort, int32_t rows)
{
    MemoryPool *memory = sort->resources->memory;
    bool few = sort->wanted <= rows / sort->pieces / ROWS_PER_WANTED;
    int32_t count = few ? sort->pieces * sort->wanted : rows;
    Item *items = memory_allocate(memory, 2 * (size_t)count * sizeof *items);
    sort->tallies = memory_allocate(memory, (size_t)sort->pieces * sizeof(Tally));
    bool ready = items && sort->tallies && (!few || pick_candidates(sort, rows, items));
    if (ready)
        sort_run(sort, (Run){items, items + count, 0, count, 0}, few ? HOLD_ROWS : HOLD_NOTHING);
    memory_free(memory, sort->tallies);
    memory_free(memory, items);
    return ready;
}

static void plan_sharing(Sort *sort, int32_t rows)
{
    ThreadPool *threads = sort->resources->threads;
    int32_t least = (int32_t)capacity_for(sort->resources, SHARED_ROWS, SMALLEST_SHARED_ROWS);
    sort->pieces = threads && rows >= least ? MIN(thread_pool_size(threads), PIECE_LIMIT) : 1;
    sort->shared_rows = sort->pieces > 1 ? MAX(least, rows / sort->pieces / 4) : INT32_MAX;
}

int32_t *sort_rows(const SortKey *keys, int key_count, int32_t rows, int32_t wanted,
                   const Resources *resources, Error *error)
{
    Sort sort = {.layout = key_layout_start(keys, key_count, rows),
                 .resources = resources,
                 .wanted = MIN(wanted, rows)};
    plan_sharing(&sort, rows);
    sort.order = memory_allocate(resources->memory, (size_t)sort.wanted * sizeof *sort.order);
    bool sorted = sort.order != NULL;
    if (sorted && sort.wanted > 0) {
        /* A handful of rows are compared as they are. */
        sorted = (rows <= COMPARED_ROWS ||
                  key_layout_measure(&sort.layout, rows, sort.pieces, resources)) &&
                 sort_all(&sort, rows);
    }
    memory_free(resources->memory, sort.layout.fields);
    if (check_not_cancelled(resources, error) &&
        (sorted || memory_error(resources->memory, error, "sorting")))
        return sort.order;
    memory_free(resources->memory, sort.order);
    return NULL;
}
