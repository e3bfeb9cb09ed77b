/* What kernels ask of a tree about rows [begin, end). Rows that it lacks are ignored. */

#include "templates/tree.h"
#include "templates/wavelet.h"

typedef struct {
    const Tree *tree;
    int64_t begin, end;
} TreeRun;

static inline TreeRun tree_run(const Text *bytes, int64_t begin, int64_t end)
{
    const Tree *tree = (const Tree *)bytes->bytes;
    int64_t rows = bytes->length == sizeof(Tree) ? tree->rows : 0;
    end = end < 0 ? 0 : end > rows ? rows : end;
    TreeRun run = {tree, begin < 0 ? 0 : begin > end ? end : begin, end};
    return run;
}

SPECIALISED TreeNode tree_fold(TreeKind kind, TreeRun run)
{
    TreeNode all = tree_nothing(kind);
    for (int level = 0; run.begin < run.end; level++) {
        int64_t first_block = (run.begin + TREE_FAN_OUT - 1) >> TREE_SHIFT;
        int64_t end_block = run.end >> TREE_SHIFT;
        if (first_block > end_block) {
            for (int64_t item = run.begin; item < run.end; item++)
                all = tree_combine(kind, all, tree_item(kind, run.tree, level, item));
            break;
        }
        if (run.begin % TREE_FAN_OUT != 0)
            all = tree_combine(kind, all, tree_node(kind, run.tree->tails[level], run.begin));
        if (run.end % TREE_FAN_OUT != 0)
            all = tree_combine(kind, all, tree_node(kind, run.tree->heads[level], run.end - 1));
        run.begin = first_block;
        run.end = end_block;
    }
    return all;
}

int64_t tqp_tree_rows(const Text *tree)
{
    return tree_run(tree, 0, INT32_MAX).end;
}

int64_t tqp_tree_max(const Text *tree, int64_t begin, int64_t end)
{
    return tree_fold(TREE_MAX, tree_run(tree, begin, end)).narrow;
}

void tqp_tree_max_wide(Int128 *result, const Text *tree, int64_t begin, int64_t end)
{
    *result = tree_fold(TREE_MAX_WIDE, tree_run(tree, begin, end)).wide;
}

double tqp_tree_sum(const Text *tree, int64_t begin, int64_t end)
{
    return tree_fold(TREE_SUM, tree_run(tree, begin, end)).real;
}

double tqp_tree_comoment(const Text *tree, int64_t begin, int64_t end)
{
    return tree_fold(TREE_COMOMENT, tree_run(tree, begin, end)).moments.comoment;
}

static inline Text text_or_empty(Text text, const Text *readable)
{
    Text empty = {readable->bytes, 0};
    return text.bytes ? text : empty;
}

void tqp_tree_min_text(Text *result, const Text *tree, int64_t begin, int64_t end)
{
    *result = text_or_empty(tree_fold(TREE_MIN_TEXT, tree_run(tree, begin, end)).text, tree);
}

void tqp_tree_max_text(Text *result, const Text *tree, int64_t begin, int64_t end)
{
    *result = text_or_empty(tree_fold(TREE_MAX_TEXT, tree_run(tree, begin, end)).text, tree);
}

SPECIALISED bool falls_short(TreeKind kind, TreeNode node, Int128 bound)
{
    return (kind == TREE_MAX ? node.narrow : node.wide) < bound;
}

/* The first row that reaches the bound, within an item that does. A block's heads only rise. */
SPECIALISED int64_t descend_to_reaching(TreeKind kind, const Tree *tree, int level, int64_t item,
                                        Int128 bound)
{
    while (level-- > 0) {
        item <<= TREE_SHIFT;
        for (int64_t step = TREE_FAN_OUT / 2; step > 0; step /= 2)
            item += step & -(int64_t)falls_short(
                               kind, tree_node(kind, tree->heads[level], item + step - 1), bound);
    }
    return item;
}

/* Skips ever larger blocks that fall short. A level's last block, unless it is whole, has no
 * item on the level above, and so is reached by coming down again. */
SPECIALISED int64_t first_reaching(TreeKind kind, TreeRun run, Int128 bound)
{
    const Tree *tree = run.tree;
    int level = 0;
    for (int64_t item = run.begin; item << level * TREE_SHIFT < run.end;) {
        if (level > 0 && item == tree_level_items(tree, level)) {
            item <<= TREE_SHIFT;
            level--;
        } else if (!falls_short(kind, tree_node(kind, tree->tails[level], item), bound)) {
            while (falls_short(kind, tree_item(kind, tree, level, item), bound))
                item++;
            item = descend_to_reaching(kind, tree, level, item, bound);
            return item < run.end ? item : run.end;
        } else if (item >> TREE_SHIFT < tree_level_items(tree, level + 1)) {
            item = (item >> TREE_SHIFT) + 1;
            level++;
        } else {
            item = tree_level_items(tree, level);
        }
    }
    return run.end;
}

int64_t tqp_tree_find_reaching(const Text *tree, int64_t begin, int64_t end, const Int128 *bound)
{
    TreeRun run = tree_run(tree, begin, end);
    if (run.begin == run.end)
        return run.end;
    return run.tree->kind == TREE_MAX ? first_reaching(TREE_MAX, run, *bound)
                                      : first_reaching(TREE_MAX_WIDE, run, *bound);
}

/* `bound` points to a Text or an Int128. */
SPECIALISED int64_t tree_search(TreeRun run, const void *bound, bool is_text, bool passes_equals)
{
    const Tree *tree = run.tree;
    int64_t first = run.begin;
    for (int64_t count = run.end - first; count > 0; count /= 2) {
        int64_t middle = first + count / 2;
        bool before;
        if (is_text) {
            const Text *text = (const Text *)bound;
            before = tqp_text_compare((const Text *)tree->values + middle, text) < passes_equals;
        } else {
            const Int128 *number = (const Int128 *)bound;
            Int128 value = integer_at(tree->type, tree->values, middle);
            before = passes_equals ? value <= *number : value < *number;
        }
        first += (count - count / 2) & -(int64_t)before;
    }
    return first;
}

int64_t tqp_tree_find(const Text *tree, int64_t begin, int64_t end, const Int128 *bound)
{
    return tree_search(tree_run(tree, begin, end), bound, false, false);
}

int64_t tqp_tree_find_above(const Text *tree, int64_t begin, int64_t end, const Int128 *bound)
{
    return tree_search(tree_run(tree, begin, end), bound, false, true);
}

int64_t tqp_tree_find_text(const Text *tree, int64_t begin, int64_t end, const Text *bound)
{
    return tree_search(tree_run(tree, begin, end), bound, true, false);
}

int64_t tqp_tree_find_text_above(const Text *tree, int64_t begin, int64_t end, const Text *bound)
{
    return tree_search(tree_run(tree, begin, end), bound, true, true);
}

int64_t tqp_tree_nth(const Text *tree, int64_t begin, int64_t end, int64_t number)
{
    const Wavelet *wavelet = (const Wavelet *)tree->bytes;
    if (tree->length != sizeof(Wavelet) || begin < 0 || end > wavelet->rows || begin >= end ||
        number < 0 || number >= end - begin)
        return 0;
    int64_t rank = 0;
    for (int level = 0; level < wavelet->levels; level++) {
        int64_t ones_to_begin = wavelet_ones_before(wavelet, level, begin);
        int64_t ones_to_end = wavelet_ones_before(wavelet, level, end);
        int64_t clear = end - begin - (ones_to_end - ones_to_begin),
                zeros = wavelet_zeros(wavelet, level);
        int64_t is_set = number >= clear, if_set = -is_set;
        rank = 2 * rank + is_set;
        number -= clear & if_set;
        begin += ((zeros + ones_to_begin - begin) & if_set) - (ones_to_begin & ~if_set);
        end += ((zeros + ones_to_end - end) & if_set) - (ones_to_end & ~if_set);
    }
    return wavelet->order[rank];
}
