/* Each pass goes over the run in pieces: one to survey it, one to count the digits, and one to
 * move the items. Pieces write to a bucket in their order, which keeps the split stable. */

#include "runtime/cpu/sort/split.h"

#include "runtime/ranges.h"
#include "support/arena.h"
#include "support/integers.h"

#include <string.h>

enum {
    /* A run is split into buckets of about this many rows, or else into this few. */
    BUCKET_ROWS = 1024,
    LEAST_DIGIT_BITS = 6,
    /* Items that follow one in its bucket, by when the next cache line must have come. */
    WRITE_AHEAD = 12,
};

void fill_items(const Encoder *encoder, Run run, Contents contents)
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
    return (Run){run.items + begin, NULL, run.begin + begin, end - begin, .word = run.word};
}

static bool survey_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split *split = context;
    Run piece = piece_of(split, number);
    fill_items(split->encoder, piece, split->contents);
    split->tallies[number].survey = split->encoder->vectors->sort.survey(piece.items, piece.count);
    return true;
}

/* A piece takes in the last item of the one before, so that all neighbours are compared. */
static bool look_ahead_in_piece(void *context, int worker, int64_t number)
{
    (void)worker;
    const Split *split = context;
    Run piece = piece_of(split, number);
    int overlap = number > 0;
    split->tallies[number].next_word = next_word(
        &split->encoder->layout, piece.word, piece.items - overlap, NULL, piece.count + overlap);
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
static bool for_each_piece(Split *split, Task task)
{
    return for_each_task(split->resources, split->pieces, split->pieces > 1 ? INT64_MAX : 0, task,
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

static bool move_to_next_word(Split *split)
{
    if (!for_each_piece(split, look_ahead_in_piece))
        return false;
    split->run.word = INT64_MAX;
    for (int piece = 0; piece < split->pieces; piece++)
        split->run.word = MIN(split->run.word, split->tallies[piece].next_word);
    split->contents = HOLD_ROWS;
    return true;
}

/* Moves on to the first word in which the items differ, and picks its top differing
 * bits as the digit. Returns false if there is no such word, if they are in order, or on
 * being cancelled. */
static bool choose_digit(Split *split)
{
    const KeyLayout *layout = &split->encoder->layout;
    while (for_each_piece(split, survey_piece)) {
        ItemSurvey survey = unite_surveys(split);
        Item differing = (survey.any_set ^ survey.all_set) >> layout->row_bits;
        if ((!differing || survey.ascending) && is_deciding_word(layout, split->run.word))
            return false;
        if (differing) {
            int top = 64 - bits_leading_zeros(differing);
            int useful = MAX(ceiling_log2(split->run.count / BUCKET_ROWS + 1), LEAST_DIGIT_BITS);
            int bits = MIN(top - bits_trailing_zeros(differing), MIN(useful, SPLIT_BITS));
            split->shift = layout->row_bits + top - bits;
            split->buckets = 1 << bits;
            return true;
        }
        if (!move_to_next_word(split))
            break;
    }
    return false;
}

/* Turns the counts into where each piece starts to write in each bucket. */
static void place_buckets(const Split *split)
{
    int32_t next = 0;
    for (int bucket = 0; bucket < split->buckets; bucket++) {
        for (int piece = 0; piece < split->pieces; piece++) {
            int32_t count = split->tallies[piece].counts[bucket];
            split->tallies[piece].counts[bucket] = next;
            next += count;
        }
        split->ends[bucket] = next;
    }
}

bool split_into_buckets(Split *split)
{
    if (!choose_digit(split) || !for_each_piece(split, count_piece))
        return false;
    place_buckets(split);
    return for_each_piece(split, scatter_piece);
}

Run bucket_of(const Split *split, int64_t bucket)
{
    Run run = split->run;
    int32_t begin = bucket > 0 ? split->ends[bucket - 1] : 0;
    return (Run){
        run.spare + begin, run.items + begin, run.begin + begin, split->ends[bucket] - begin,
        run.word,          run.focus_begin,   run.focus_end};
}
