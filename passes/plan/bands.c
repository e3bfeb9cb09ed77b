#include "passes/plan/bands.h"

#include "passes/lower/evaluate.h"

/* Every two of these are tried together. */
enum { CANDIDATE_LIMIT = 8 };

bool is_inequality(const Expression *condition)
{
    return condition->kind == EXPRESSION_CALL && condition->function >= FUNCTION_LESS &&
           condition->function <= FUNCTION_GREATER_EQUAL;
}

bool first_is_greater(const Expression *inequality)
{
    return inequality->function == FUNCTION_GREATER ||
           inequality->function == FUNCTION_GREATER_EQUAL;
}

bool is_strict(const Expression *inequality)
{
    return inequality->function == FUNCTION_LESS || inequality->function == FUNCTION_GREATER;
}

Function without_strictness(const Expression *inequality)
{
    return first_is_greater(inequality) ? FUNCTION_GREATER_EQUAL : FUNCTION_LESS_EQUAL;
}

Expression *loosen_inequality(Query *query, Expression *condition)
{
    if (!is_inequality(condition) || type_is_bytes(condition->arguments.items[0]->type) ||
        !can_fail(query, condition))
        return NULL;
    Expression *sides[2] = {0};
    FOR_EACH (argument, condition->arguments) {
        int towards_passing = first_is_greater(condition) == (argument_index == 0) ? 1 : -1;
        sides[argument_index] = expression_ordinal(query->arena, argument,
                                                   can_fail(query, argument) ? towards_passing : 0);
    }
    /* No number lies beyond all HUGEINTs. */
    bool has_room = condition->arguments.items[0]->type.kind != TYPE_HUGEINT;
    return expression_test(query->arena,
                           has_room ? condition->function : without_strictness(condition), sides[0],
                           sides[1]);
}

bool is_loosened(const Expression *condition)
{
    return is_inequality(condition) &&
           (expression_is_call(condition->arguments.items[0], FUNCTION_ORDINAL) ||
            expression_is_call(condition->arguments.items[1], FUNCTION_ORDINAL));
}

/* Strips what leaves the ordinal of an expression that cannot fail as it is. */
static Expression *without_widening(Expression *expression)
{
    bool is_plain_ordinal = expression_is_call(expression, FUNCTION_ORDINAL) &&
                            LAST(expression->arguments)->value.integer == 0;
    bool widens = expression_is_call(expression, FUNCTION_CAST) &&
                  type_is_integer(expression->type) &&
                  type_is_integer(expression->arguments.items[0]->type);
    return is_plain_ordinal || widens ? without_widening(expression->arguments.items[0])
                                      : expression;
}

typedef struct {
    JoinBound bound;
    Expression *condition;
} Candidate;

typedef LIST(Candidate) CandidateList;

static CandidateList find_candidates(Query *query, ExpressionList conditions, ColumnSet built)
{
    CandidateList candidates = {0};
    FOR_EACH (condition, conditions) {
        if (!is_inequality(condition) || can_fail(query, condition) ||
            candidates.count == CANDIDATE_LIMIT)
            continue;
        Expression *const *sides = condition->arguments.items;
        int own = reads_any(sides[1], &built);
        if (!reads_only(sides[own], &built) || reads_any(sides[!own], &built))
            continue;
        JoinBound bound = {without_widening(sides[own]), without_widening(sides[!own]),
                           first_is_greater(condition) == (own == 0), is_strict(condition)};
        PUSH(query->arena, candidates, (Candidate){bound, condition});
    }
    return candidates;
}

static bool suits_a_tree(const Expression *value)
{
    return value->type.kind != TYPE_BOOLEAN && !type_is_bytes(value->type);
}

/* The share of pairs that two bounds pass together. If it is not sampled, and to break ties,
 * bounds that face each other are taken to pass few, and the fewest if they are on one value. */
static double share_passed(Query *query, Candidate first, Candidate second, const ColumnSet *built,
                           bool samples)
{
    bool opposed = first.bound.built_is_greater != second.bound.built_is_greater;
    double guess = !opposed                                                  ? 0.25
                   : expression_equal(first.bound.built, second.bound.built) ? 0.01
                                                                             : 0.02,
           sampled;
    Expression *both =
        expression_test(query->arena, FUNCTION_AND, first.condition, second.condition);
    return samples && sample_pairs(query, both, built, &sampled) ? sampled + guess / 100 : guess;
}

/* The value of the first is sorted by. The second is null if no two can serve together. */
typedef struct {
    const Candidate *first, *second;
} Pair;

static Pair narrowest_pair(Query *query, CandidateList candidates, const ColumnSet *built)
{
    Pair best = {candidates.items, NULL};
    double least = 0;
    FOR_EACH (first, candidates) {
        FOR_EACH (second, candidates) {
            bool on_one_value = expression_equal(first.bound.built, second.bound.built);
            if (on_one_value ? !first.bound.built_is_greater || second.bound.built_is_greater
                             : !suits_a_tree(second.bound.built))
                continue;
            double share = share_passed(query, first, second, built, candidates.count > 2);
            if (!best.second || share < least) {
                best = (Pair){&candidates.items[first_index], &candidates.items[second_index]};
                least = share;
            }
        }
    }
    return best;
}

Band find_band(Query *query, const Plan *join, ExpressionList conditions, bool build_left)
{
    Arena *arena = query->arena;
    ColumnSet built = offered_set(arena, build_left ? join->input : join->right);
    CandidateList candidates = find_candidates(query, conditions, built);
    Pair pair = narrowest_pair(query, candidates, &built);
    Band band = {.is_closed = pair.second != NULL};
    ExpressionList searched = {0};
    FOR_EACH (candidate, candidates) {
        if (expression_equal(candidate.bound.built, pair.first->bound.built)) {
            PUSH(arena, band.bounds, candidate.bound);
            PUSH(arena, searched, candidate.condition);
        }
    }
    size_t exact = searched.count;
    band.has_second = pair.second && !expression_listed(searched, pair.second->condition);
    if (band.has_second) {
        PUSH(arena, band.bounds, pair.second->bound);
        PUSH(arena, searched, pair.second->condition);
    }

    band.one_match_decides = !offers_right_columns(join) && !build_left;
    FOR_EACH (condition, conditions) {
        if (!expression_listed(expression_slice(searched, 0, exact), condition))
            PUSH(arena, band.residual, condition);
        const Expression *loosened = loosen_inequality(query, condition);
        band.one_match_decides &= expression_listed(
            searched, loosened && loosened->function == condition->function ? loosened : condition);
    }
    return band;
}
