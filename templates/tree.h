/* A tree combines any run of consecutive rows in a few steps, and subtracts
 * nothing, so it serves minima and floats where running totals cannot.
 *
 * Each level is cut into blocks of TREE_FAN_OUT items, and has for each item what
 * its block holds up to it and from it on. The items of level 0 are the rows, and
 * those of the next are this one's whole blocks. A run is thus the tail of one
 * block, the head of another, and a shorter run one level up.
 *
 * Kernels have no pointers but texts, so they get a tree as a text of its bytes. */
#pragma once

#include "templates/arrays.h"
#include "templates/primitives.h"
#include "templates/templates.h"

enum {
    TREE_SHIFT = 4,
    TREE_FAN_OUT = 1 << TREE_SHIFT,
    TREE_LEVELS = 8, /* for up to INT32_MAX rows */
    TREE_KEY_LIMIT = 3,
};

/* Pairs of numbers, in a form that merges without cancellation. */
typedef struct {
    double count, mean_x, mean_y, comoment;
} Moments;

typedef union {
    int64_t narrow;
    Int128 wide;
    double real;
    Text text;
    Moments moments;
} TreeNode;

typedef struct {
    TreeKind kind;
    MachineType type; /* of `values` */
    int64_t rows;
    const void *values;
    const double *partners; /* the y of each x, for moments */
    const uint8_t *present; /* null, or which rows count */
    void *heads[TREE_LEVELS], *tails[TREE_LEVELS];
} Tree;

static inline int64_t tree_node_bytes(TreeKind kind)
{
    return kind == TREE_COMOMENT ? 32 : kind == TREE_MAX || kind == TREE_SUM ? 8 : 16;
}

static inline int64_t tree_level_items(const Tree *tree, int level)
{
    return tree->kind == TREE_SORTED ? 0 : tree->rows >> level * TREE_SHIFT;
}

static inline int64_t tree_level_blocks(const Tree *tree, int level)
{
    return (tree_level_items(tree, level) + TREE_FAN_OUT - 1) >> TREE_SHIFT;
}

/* Places the levels from `memory` on, or only measures them if that is null. Returns their bytes.
 */
static inline int64_t tree_lay_out(Tree *tree, char *memory)
{
    int64_t used = 0;
    for (int level = 0; level < TREE_LEVELS; level++) {
        int64_t bytes = tree_level_items(tree, level) * tree_node_bytes(tree->kind);
        tree->heads[level] = memory ? memory + used : memory;
        tree->tails[level] = memory ? memory + used + bytes : memory;
        used += 2 * bytes;
    }
    return used;
}

/* The functions from here on are meant for a constant `kind`. */

SPECIALISED TreeNode tree_nothing(TreeKind kind)
{
    TreeNode node;
    Moments none = {0, 0, 0, 0};
    Text absent = {0, 0};
    switch (kind) {
    case TREE_MAX: node.narrow = INT64_MIN; break;
    case TREE_MAX_WIDE: node.wide = INT128_MIN; break;
    case TREE_SUM: node.real = 0; break;
    case TREE_COMOMENT: node.moments = none; break;
    default: node.text = absent; break;
    }
    return node;
}

static inline Moments merged_moments(Moments left, Moments right)
{
    if (left.count == 0 || right.count == 0)
        return left.count == 0 ? right : left;
    double count = left.count + right.count, share = right.count / count;
    double step_x = right.mean_x - left.mean_x, step_y = right.mean_y - left.mean_y;
    Moments merged = {count, left.mean_x + step_x * share, left.mean_y + step_y * share,
                      left.comoment + right.comoment + step_x * step_y * left.count * share};
    return merged;
}

SPECIALISED TreeNode tree_combine(TreeKind kind, TreeNode left, TreeNode right)
{
    switch (kind) {
    case TREE_MAX: left.narrow = left.narrow < right.narrow ? right.narrow : left.narrow; break;
    case TREE_MAX_WIDE: left.wide = left.wide < right.wide ? right.wide : left.wide; break;
    case TREE_SUM: left.real += right.real; break;
    case TREE_COMOMENT: left.moments = merged_moments(left.moments, right.moments); break;
    default:
        if (!left.text.bytes || (right.text.bytes && (tqp_text_compare(&right.text, &left.text) <
                                                      0) == (kind == TREE_MIN_TEXT)))
            left.text = right.text;
        break;
    }
    return left;
}

SPECIALISED TreeNode tree_node(TreeKind kind, const void *nodes, int64_t item)
{
    TreeNode node;
    switch (kind) {
    case TREE_MAX: node.narrow = ((const int64_t *)nodes)[item]; break;
    case TREE_MAX_WIDE: node.wide = ((const Int128 *)nodes)[item]; break;
    case TREE_SUM: node.real = ((const double *)nodes)[item]; break;
    case TREE_COMOMENT: node.moments = ((const Moments *)nodes)[item]; break;
    default: node.text = ((const Text *)nodes)[item]; break;
    }
    return node;
}

SPECIALISED void tree_set_node(TreeKind kind, void *nodes, int64_t item, TreeNode node)
{
    switch (kind) {
    case TREE_MAX: ((int64_t *)nodes)[item] = node.narrow; break;
    case TREE_MAX_WIDE: ((Int128 *)nodes)[item] = node.wide; break;
    case TREE_SUM: ((double *)nodes)[item] = node.real; break;
    case TREE_COMOMENT: ((Moments *)nodes)[item] = node.moments; break;
    default: ((Text *)nodes)[item] = node.text; break;
    }
}

SPECIALISED TreeNode tree_item(TreeKind kind, const Tree *tree, int level, int64_t item)
{
    if (level > 0)
        return tree_node(kind, tree->tails[level - 1], item << TREE_SHIFT);
    TreeNode node = tree_nothing(kind);
    if (tree->present && !tree->present[item])
        return node;
    if (kind == TREE_MAX) {
        node.narrow = narrow_integer_at(tree->type, tree->values, item);
    } else if (kind == TREE_MAX_WIDE) {
        node.wide = integer_at(tree->type, tree->values, item);
    } else if (kind == TREE_COMOMENT) {
        double x = ((const double *)tree->values)[item], y = tree->partners[item];
        /* The product is 0, unless one of the two is not finite. */
        Moments one = {1, x, y, (x - x) * (y - y)};
        node.moments = one;
    } else {
        node = tree_node(kind, tree->values, item);
    }
    return node;
}

SPECIALISED void tree_fill_block_of(TreeKind kind, const Tree *tree, int level, int64_t block)
{
    int64_t first = block << TREE_SHIFT, left = tree_level_items(tree, level) - first;
    int64_t count = left < TREE_FAN_OUT ? left : TREE_FAN_OUT;
    TreeNode head = tree_nothing(kind), tail = head;
    for (int64_t step = 0; step < count; step++) {
        int64_t forward = first + step, backward = first + count - 1 - step;
        head = tree_combine(kind, head, tree_item(kind, tree, level, forward));
        tail = tree_combine(kind, tail, tree_item(kind, tree, level, backward));
        tree_set_node(kind, tree->heads[level], forward, head);
        tree_set_node(kind, tree->tails[level], backward, tail);
    }
}

/* The level below must be complete. */
static inline void tree_fill_block(const Tree *tree, int level, int64_t block)
{
    switch (tree->kind) {
    case TREE_MAX: tree_fill_block_of(TREE_MAX, tree, level, block); break;
    case TREE_MAX_WIDE: tree_fill_block_of(TREE_MAX_WIDE, tree, level, block); break;
    case TREE_SUM: tree_fill_block_of(TREE_SUM, tree, level, block); break;
    case TREE_MIN_TEXT: tree_fill_block_of(TREE_MIN_TEXT, tree, level, block); break;
    case TREE_MAX_TEXT: tree_fill_block_of(TREE_MAX_TEXT, tree, level, block); break;
    default: tree_fill_block_of(TREE_COMOMENT, tree, level, block); break;
    }
}
