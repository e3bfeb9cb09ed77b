/* Chooses the joins that sort one side and search it, rather than hash it: those whose
 * inequalities would otherwise be tested on many pairs for each row. */

#include "passes/lower/evaluate.h"
#include "passes/passes.h"
#include "passes/plan/bands.h"
#include "passes/plan/estimate.h"

/* With equal keys, a search must beat testing this many rows. One bound alone leaves half of them.
 */
#define ROWS_FOR_A_BAND 16.0
#define ROWS_FOR_A_BOUND 1024.0
/* Searching for a value between two bounds is the cheapest, and worth sorting a larger side. */
#define LARGEST_PREFERRED_RATIO 8.0

static Plan *side_of(const Plan *join, bool left)
{
    return left ? join->input : join->right;
}

static bool encloses(Band band)
{
    return band.is_closed && !band.has_second;
}

static bool should_sort_left(Query *query, const Plan *join, ExpressionList conditions)
{
    bool left = join->build_left;
    Band own = find_band(query, join, conditions, left),
         other = find_band(query, join, conditions, !left);
    if (own.one_match_decides || other.one_match_decides)
        return false;
    bool would_sort_each_round =
        reads_a_round(side_of(join, !left)) && !reads_a_round(side_of(join, left));
    bool swaps = !would_sort_each_round && encloses(other) && !encloses(own) &&
                 estimate_rows(query, side_of(join, !left)) <=
                     LARGEST_PREFERRED_RATIO * estimate_rows(query, side_of(join, left));
    return left != swaps;
}

static double rows_per_key(Query *query, const Plan *join, JoinConditions conditions, bool left)
{
    double rows = estimate_rows(query, side_of(join, left));
    FOR_EACH (key, conditions.keys)
        rows /= estimate_values(query, side_of(join, left), left ? key.left : key.right);
    return rows;
}

/* The mean hides one key that very many rows have, which a sample shows. */
static double partners_per_row(Query *query, const Plan *join, JoinConditions conditions)
{
    double mean = MIN(rows_per_key(query, join, conditions, true),
                      rows_per_key(query, join, conditions, false)),
           share;
    ExpressionList equalities = {0};
    FOR_EACH (key, conditions.keys)
        PUSH(query->arena, equalities,
             expression_test(query->arena, key.nulls_match ? FUNCTION_NOT_DISTINCT : FUNCTION_EQUAL,
                             key.left, key.right));
    ColumnSet left = offered_set(query->arena, join->input);
    if (!sample_pairs(query, expression_connect(query->arena, FUNCTION_AND, equalities), &left,
                      &share))
        return mean;
    return MAX(mean,
               share * MIN(estimate_rows(query, join->input), estimate_rows(query, join->right)));
}

/* Without keys no estimate is trusted, since a wrong one would cost quadratic time. */
static void choose(Query *query, Plan *join)
{
    JoinConditions conditions = classify_conditions(query, join);
    if (find_band(query, join, conditions.residual, false).bounds.count == 0 ||
        join_side_is_unique(query, join, false) || join_side_is_unique(query, join, true))
        return;
    bool left = should_sort_left(query, join, conditions.residual);
    Band band = find_band(query, join, conditions.residual, left);
    double enough = band.is_closed || band.one_match_decides ? ROWS_FOR_A_BAND : ROWS_FOR_A_BOUND;
    join->sorts = conditions.keys.count == 0 || partners_per_row(query, join, conditions) >= enough;
    if (join->sorts)
        join->build_left = left;
}

/* A loosened inequality that nothing searches by would only be evaluated twice. */
static Plan *choose_in(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, choose_in);
    if (plan->kind == PLAN_JOIN)
        choose(query, plan);
    if (plan->kind == PLAN_FILTER || (plan->kind == PLAN_JOIN && !plan->sorts))
        KEEP_IF(condition, plan->expressions, !is_loosened(condition));
    return plan;
}

void sort_joins(Query *query)
{
    rewrite_plans(query, choose_in);
}
