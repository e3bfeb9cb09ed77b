/* What costs most in the cache is a mispredicted branch. So two counting passes
 * sort on a few more bits than it takes to number the items, which leaves
 * hardly any two tied, and a handful of items are ranked without a branch.
 *
 * Items that tie on a whole word then fetch their next. That misses the cache,
 * so the keys of many small groups are prefetched together. */

#include "runtime/cpu/sort_cached.h"

#include "support/arena.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum { RANKED_ROWS = 24, SURPLUS_BITS = 4, DIGIT_BITS = 10, FETCHED_TOGETHER = 128 };

ItemSurvey survey_items(const Item *items, int32_t count)
{
    ItemSurvey survey = {0, UINT64_MAX, true};
    Item previous = 0;
    for (int32_t index = 0; index < count; previous = items[index++]) {
        survey.any_set |= items[index];
        survey.all_set &= items[index];
        survey.ascending &= items[index] >= previous;
    }
    return survey;
}

/* No two items are equal, since their rows differ. */
static void sort_by_rank(Item *items, int32_t count)
{
    Item copies[RANKED_ROWS];
    memcpy(copies, items, (size_t)count * sizeof *items);
    for (int32_t index = 0; index < count; index++) {
        int32_t rank = 0;
        for (int32_t other = 0; other < count; other++)
            rank += copies[other] < copies[index];
        items[rank] = copies[index];
    }
}

/* Sorts stably on two digits above `shift`, of which the low one is no wider than the high. */
static OUT_OF_LINE void sort_by_digits(Item *items, Item *spare, int32_t count, int shift,
                                       int low_bits, int high_bits)
{
    uint32_t low[1 << DIGIT_BITS], high[1 << DIGIT_BITS];
    Item low_mask = (1U << low_bits) - 1, high_mask = (1U << high_bits) - 1;
    int high_shift = shift + low_bits;
    memset(low, 0, sizeof *low << high_bits);
    memset(high, 0, sizeof *high << high_bits);
    for (int32_t index = 0; index < count; index++) {
        low[items[index] >> shift & low_mask]++;
        high[items[index] >> high_shift & high_mask]++;
    }
    for (uint32_t digit = 0, below_low = 0, below_high = 0; digit <= high_mask; digit++) {
        below_low += low[digit];
        below_high += high[digit];
        low[digit] = below_low - low[digit];
        high[digit] = below_high - high[digit];
    }
    for (int32_t index = 0; index < count; index++)
        spare[low[items[index] >> shift & low_mask]++] = items[index];
    for (int32_t index = 0; index < count; index++)
        items[high[spare[index] >> high_shift & high_mask]++] = spare[index];
}

/* Finds the next two or more items, from `*begin` on, that agree above `shift`.
 * Returns how many they are, or 0 if there are none. */
static inline int32_t next_ties(const Item *items, int32_t count, int shift, int32_t *begin)
{
    int32_t first = *begin;
    while (first + 1 < count && (items[first] ^ items[first + 1]) >> shift != 0)
        first++;
    if (first + 1 >= count)
        return 0;
    int32_t end = first + 2;
    while (end < count && (items[first] ^ items[end]) >> shift == 0)
        end++;
    *begin = first;
    return end - first;
}

static void sort_many_words(Item *items, Item *spare, int32_t count, int row_bits);

static inline void sort_words(Item *items, Item *spare, int32_t count, int row_bits)
{
    if (count == 2) {
        Item first = items[0], second = items[1];
        items[0] = MIN(first, second);
        items[1] = MAX(first, second);
    } else if (count <= RANKED_ROWS) {
        sort_by_rank(items, count);
    } else {
        sort_many_words(items, spare, count, row_bits);
    }
}

static void sort_many_words(Item *items, Item *spare, int32_t count, int row_bits)
{
    ItemSurvey survey = survey_items(items, count);
    Item differing = (survey.any_set ^ survey.all_set) >> row_bits << row_bits;
    if (survey.ascending || !differing)
        return;
    int top = 64 - bits_leading_zeros(differing), bottom = bits_trailing_zeros(differing);
    int bits = MIN(top - bottom, MIN(ceiling_log2(count) + SURPLUS_BITS, 2 * DIGIT_BITS));
    int shift = top - bits;
    sort_by_digits(items, spare, count, shift, bits / 2, bits - bits / 2);
    for (int32_t begin = 0, ties; shift > bottom && (ties = next_ties(items, count, shift, &begin));
         begin += ties)
        sort_words(items + begin, spare, ties, row_bits);
}

static int compare_items(const void *left, const void *right, void *layout)
{
    return compare_rows(layout, item_row(layout, *(const Item *)left),
                        item_row(layout, *(const Item *)right));
}

/* Prefetches the next word of the first ties from `begin` on, and returns where those end.
 * A large group is left to prefetch for itself. */
static int32_t prefetch_ties(const KeyLayout *layout, Run run, int32_t begin)
{
    Item tied[2 * FETCHED_TOGETHER];
    int32_t count = 0;
    for (int32_t ties; count < FETCHED_TOGETHER; begin += ties) {
        ties = next_ties(run.items, run.count, layout->row_bits, &begin);
        if (ties == 0 || ties > FETCHED_TOGETHER)
            break;
        for (int32_t index = 0; index < ties; index++)
            tied[count++] = run.items[begin + index];
    }
    prefetch_words(layout, run.word + 1, tied, count);
    return begin;
}

static void sort_and_break_ties(const KeyLayout *layout, Run run, int32_t wanted, bool fetched)
{
    if (run.word * layout->word_bits >= layout->bits) {
        if (!layout->complete)
            qsort_r(run.items, (size_t)run.count, sizeof(Item), compare_items, (void *)layout);
        return;
    }
    sort_words(run.items, run.spare, run.count, layout->row_bits);
    if (is_deciding_word(layout, run.word))
        return;
    /* Keys that were fetched for one word are mostly those of the next. */
    int32_t prefetched = fetched && !starts_field(layout, run.word + 1) ? run.count : 0;
    for (int32_t begin = 0, ties;
         (ties = next_ties(run.items, run.count, layout->row_bits, &begin)) &&
         run.begin + begin < wanted;
         begin += ties) {
        if (begin >= prefetched)
            prefetched = prefetch_ties(layout, run, begin);
        Run tied = {run.items + begin, run.spare, run.begin + begin, ties, run.word + 1};
        encode_items(layout, tied.word, tied.items, ties, begin >= prefetched);
        sort_and_break_ties(layout, tied, wanted, true);
    }
}

void sort_cached_run(const KeyLayout *layout, Run run, int32_t wanted)
{
    sort_and_break_ties(layout, run, wanted, false);
}
