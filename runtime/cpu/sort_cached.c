/* What costs most in the cache is a mispredicted branch. So two counting passes
 * sort on a few more bits than it takes to number the items, which leaves
 * hardly any two tied, and a handful of items are ranked without a branch.
 *
 * Items that tie on a whole word then fetch their next. That misses the cache,
 * so many small groups of ties go through their words together. */

#include "runtime/cpu/sort_cached.h"

#include "support/arena.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum { RANKED_ROWS = 24, SURPLUS_BITS = 4, DIGIT_BITS = 10, WINDOW_ROWS = 512 };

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

static bool agree_above(int shift, Item left, Item right)
{
    return (left ^ right) >> shift == 0;
}

/* These find the bounds of the items around one that agree with it above `shift`. */
static int32_t group_begin(const Item *items, int32_t member, int shift)
{
    while (member > 0 && agree_above(shift, items[member - 1], items[member]))
        member--;
    return member;
}

static int32_t group_end(const Item *items, int32_t count, int32_t member, int shift)
{
    while (member + 1 < count && agree_above(shift, items[member], items[member + 1]))
        member++;
    return member + 1;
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
    for (int32_t index = 1; shift > bottom && index < count; index++) {
        if (items[index] > items[index - 1])
            continue;
        int32_t begin = group_begin(items, index, shift);
        index = group_end(items, count, index, shift);
        sort_words(items + begin, spare, index - begin, row_bits);
    }
}

static int compare_items(const void *left, const void *right, void *layout)
{
    return compare_rows(layout, item_row(layout, *(const Item *)left),
                        item_row(layout, *(const Item *)right));
}

static void sort_by_comparing(const KeyLayout *layout, Item *items, int32_t count)
{
    qsort_r(items, (size_t)count, sizeof *items, compare_items, (void *)layout);
}

/* The items of a window that still tie with a neighbour. */
typedef struct {
    Item items[WINDOW_ROWS];
    int32_t places[WINDOW_ROWS];     /* in the window */
    bool continues[WINDOW_ROWS + 1]; /* it ties with the one before */
    int32_t count;
} Ties;

static void drop_settled(Ties *ties, int row_bits)
{
    int32_t count = ties->count, kept = 0;
    bool continues = ties->continues[count] = false;
    for (int32_t index = 0; index < count; index++) {
        Item item = ties->items[index], next = ties->items[MIN(index + 1, count - 1)];
        bool is_continued = ties->continues[index + 1] & agree_above(row_bits, item, next);
        ties->items[kept] = item;
        ties->places[kept] = ties->places[index];
        ties->continues[kept] = continues;
        kept += continues | is_continued;
        continues = is_continued;
    }
    ties->continues[kept] = false;
    ties->count = kept;
}

/* Past the last word, every group is out of order for all that is known. */
static void sort_groups(const KeyLayout *layout, Ties *ties, Item *spare, bool has_word)
{
    for (int32_t index = 1; index < ties->count; index++) {
        if (!(ties->continues[index] & (!has_word | (ties->items[index] < ties->items[index - 1]))))
            continue;
        int32_t begin = index - 1;
        while (ties->continues[begin])
            begin--;
        while (ties->continues[index])
            index++;
        if (has_word)
            sort_words(ties->items + begin, spare, index - begin, layout->row_bits);
        else
            sort_by_comparing(layout, ties->items + begin, index - begin);
    }
}

static OUT_OF_LINE void break_ties_in_window(const KeyLayout *layout, Run window)
{
    Ties ties;
    ties.count = window.count;
    for (int32_t index = 0; index < window.count; index++) {
        ties.items[index] = window.items[index];
        ties.places[index] = index;
        ties.continues[index] = true;
    }
    drop_settled(&ties, layout->row_bits);
    for (int word = window.word + 1; ties.count > 0; word++) {
        bool has_word = word * layout->word_bits < layout->bits;
        /* What was fetched for one word is still there for the next of the same field. */
        encode_items(layout, word, ties.items, ties.count,
                     word == window.word + 1 || starts_field(layout, word));
        sort_groups(layout, &ties, window.spare, has_word);
        for (int32_t index = 0; index < ties.count; index++)
            window.items[ties.places[index]] = ties.items[index];
        if (!has_word || is_deciding_word(layout, word))
            return;
        drop_settled(&ties, layout->row_bits);
    }
}

void sort_cached_run(const KeyLayout *layout, Run run, int32_t wanted)
{
    if (run.word * layout->word_bits >= layout->bits) {
        if (!layout->complete)
            sort_by_comparing(layout, run.items, run.count);
        return;
    }
    int row_bits = layout->row_bits;
    sort_words(run.items, run.spare, run.count, row_bits);
    if (is_deciding_word(layout, run.word))
        return;
    while (run.count > 0 && run.begin < wanted) {
        Run part = run;
        if (run.count > WINDOW_ROWS)
            part.count = group_begin(run.items, WINDOW_ROWS, row_bits);
        if (part.count > 0) {
            break_ties_in_window(layout, part);
        } else {
            part.count = group_end(run.items, run.count, WINDOW_ROWS, row_bits);
            encode_items(layout, ++part.word, part.items, part.count, true);
            sort_cached_run(layout, part, wanted);
        }
        run.items += part.count;
        run.begin += part.count;
        run.count -= part.count;
    }
}
