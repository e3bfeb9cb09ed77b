/* A radix sort on normalised keys, from the top bits down.
 *
 * A run of items is split into buckets by the highest bits in which they differ,
 * and each bucket is sorted in turn. A run whose words are all equal fetches its
 * next word. Splitting is stable, so rows that tie stay in the order of their
 * numbers. Threads share the passes over a large run and then take its small
 * buckets one each, so skew costs no parallelism.
 *
 * When few rows are wanted, each thread first picks the best of its own rows.
 * The worst of those so far is a threshold, which most rows fail in one comparison. */

#include "runtime/cpu/sort.h"

#include "runtime/sort_keys.h"
#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
    INSERTION_ROWS = 24,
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
    Item any_set, all_set;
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

/* Items that agree on all words before `word`, and whose rows go to `order` from `begin` on. */
typedef struct {
    Item *items, *spare;
    int32_t begin, count;
    int word;
} Run;

typedef struct {
    const Sort *sort;
    Run run;
    int pieces;
    Tally *tallies;
    bool stale; /* the items do not hold the run's word yet */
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
    int32_t count = MIN(run.count, sort->wanted - run.begin);
    for (int32_t index = 0; index < count; index++)
        sort->order[run.begin + index] = item_row(&sort->layout, run.items[index]);
}

static inline void sort_by_insertion(const KeyLayout *layout, bool deciding, Run run)
{
    for (int32_t index = 1; index < run.count; index++) {
        Item item = run.items[index];
        int32_t place = index;
        for (; place > 0 && comes_before(layout, deciding, item, run.items[place - 1]); place--)
            run.items[place] = run.items[place - 1];
        run.items[place] = item;
    }
}

static int compare_items(const void *left, const void *right, void *layout)
{
    return compare_rows(layout, item_row(layout, *(const Item *)left),
                        item_row(layout, *(const Item *)right));
}

static Run piece_of(const Split *split, int64_t piece)
{
    int32_t begin = piece_begin(split->run.count, split->pieces, piece);
    int32_t end = piece_begin(split->run.count, split->pieces, piece + 1);
    return (Run){.items = split->run.items + begin, .count = end - begin};
}

static bool survey_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split *split = context;
    Run piece = piece_of(split, number);
    if (split->stale)
        encode_items(&split->sort->layout, split->run.word, piece.items, piece.count);
    Item any_set = 0, all_set = UINT64_MAX;
    for (int32_t index = 0; index < piece.count; index++) {
        any_set |= piece.items[index];
        all_set &= piece.items[index];
    }
    split->tallies[number].any_set = any_set;
    split->tallies[number].all_set = all_set;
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
        split.run.spare[next[item >> split.shift & (Item)(split.buckets - 1)]++] = item;
    }
    return true;
}

static void run_tasks(Split *split, int count, Task task)
{
    if (split->pieces > 1) {
        parallel_for(split->sort->resources->threads, count, task, split);
        return;
    }
    for (int number = 0; number < count; number++)
        task(split, 0, number);
}

/* Moves on to the first word in which the items differ, and picks its top
 * differing bits as the digit. Returns false if there is no such word. */
static bool choose_digit(Split *split)
{
    const KeyLayout *layout = &split->sort->layout;
    for (; split->run.word * layout->word_bits < layout->bits; split->run.word++) {
        run_tasks(split, split->pieces, survey_piece);
        Item any_set = 0, all_set = UINT64_MAX;
        for (int piece = 0; piece < split->pieces; piece++) {
            any_set |= split->tallies[piece].any_set;
            all_set &= split->tallies[piece].all_set;
        }
        Item differing = (any_set ^ all_set) >> layout->row_bits;
        if (differing) {
            int top = 64 - __builtin_clzll(differing);
            int useful = 31 - __builtin_clz((unsigned)split->run.count);
            int bits = MIN(top - __builtin_ctzll(differing), MIN(useful, DIGIT_BITS));
            split->shift = layout->row_bits + top - bits;
            split->buckets = 1 << bits;
            return true;
        }
        split->stale = true;
    }
    return false;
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

/* Ties fetch their next words together, so that the cache misses overlap. */
static void sort_short_run(const KeyLayout *layout, Run run)
{
    if ((run.word + 1) * layout->word_bits >= layout->bits && !layout->complete) {
        sort_by_insertion(layout, false, run);
        return;
    }
    sort_by_insertion(layout, true, run);
    if (is_deciding_word(layout, run.word))
        return;
    for (int32_t begin = 0, end = 1; begin < run.count; begin = end++) {
        while (end < run.count && (run.items[begin] ^ run.items[end]) >> layout->row_bits == 0)
            end++;
        Run ties = {.items = run.items + begin, .count = end - begin, .word = run.word + 1};
        if (ties.count > 1) {
            encode_items(layout, ties.word, ties.items, ties.count);
            sort_short_run(layout, ties);
        }
    }
}

static void split_run(const Sort *sort, Run run, bool stale);

static void sort_run(const Sort *sort, Run run, bool stale)
{
    if (run.begin >= sort->wanted)
        return;
    if (run.count > INSERTION_ROWS) {
        split_run(sort, run, stale);
        return;
    }
    if (stale)
        encode_items(&sort->layout, run.word, run.items, run.count);
    sort_short_run(&sort->layout, run);
    emit(sort, run);
}

static bool sort_small_bucket(void *context, int worker, int64_t bucket)
{
    (void)worker;
    const Split *split = context;
    Run run = bucket_of(split, bucket);
    if (run.count > 0 && run.count < split->sort->shared_rows)
        sort_run(split->sort, run, false);
    return true;
}

static void split_run(const Sort *sort, Run run, bool stale)
{
    if (is_cancelled(sort->resources))
        return;
    Tally own;
    int32_t ends[BUCKET_LIMIT];
    bool shared = run.count >= sort->shared_rows;
    Split split = {sort,  run,         shared ? sort->pieces : 1, shared ? sort->tallies : &own,
                   stale, .ends = ends};
    if (!choose_digit(&split)) {
        if (!sort->layout.complete)
            qsort_r(run.items, (size_t)run.count, sizeof(Item), compare_items,
                    (void *)&sort->layout);
        emit(sort, run);
        return;
    }
    run_tasks(&split, split.pieces, count_piece);
    place_buckets(&split, ends);
    run_tasks(&split, split.pieces, scatter_piece);
    run_tasks(&split, split.buckets, sort_small_bucket);
    for (int bucket = 0; shared && bucket < split.buckets; bucket++)
        if (bucket_of(&split, bucket).count >= sort->shared_rows)
            sort_run(sort, bucket_of(&split, bucket), false);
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
    sort_run(sort, candidates, false);
    if (is_cancelled(sort->resources))
        return;
    for (int32_t index = 0; index < sort->wanted; index++)
        candidates.items[index] = (Item)sort->order[index];
    encode_items(&sort->layout, 0, candidates.items, sort->wanted);
}

static void number_items(Item *items, int32_t first_row, int32_t count)
{
    for (int32_t index = 0; index < count; index++)
        items[index] = (Item)first_row + (Item)index;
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
        encode_items(&sort.layout, 0, block, count);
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

static bool number_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split *split = context;
    Run piece = piece_of(split, number);
    number_items(piece.items, (int32_t)(piece.items - split->run.items), piece.count);
    return true;
}

static bool sort_all(Sort *sort, int32_t rows)
{
    MemoryPool *memory = sort->resources->memory;
    bool few = sort->wanted <= rows / sort->pieces / ROWS_PER_WANTED;
    int32_t count = few ? sort->pieces * sort->wanted : rows;
    Item *items = memory_allocate(memory, 2 * (size_t)count * sizeof *items);
    sort->tallies = memory_allocate(memory, (size_t)sort->pieces * sizeof(Tally));
    bool ready = items && sort->tallies && (!few || pick_candidates(sort, rows, items));
    if (ready) {
        Run run = {items, items + count, 0, count, 0};
        if (!few)
            run_tasks(&(Split){sort, run, .pieces = sort->pieces}, sort->pieces, number_piece);
        sort_run(sort, run, true);
    }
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
        sorted = (rows <= INSERTION_ROWS ||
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
