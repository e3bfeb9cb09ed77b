#include "passes/plan/bands.h"

static bool is_inequality(const Expression *condition)
{
    return condition->kind == EXPRESSION_CALL && condition->function >= FUNCTION_LESS &&
           condition->function <= FUNCTION_GREATER_EQUAL;
}

static bool first_is_greater(const Expression *inequality)
{
    return inequality->function == FUNCTION_GREATER ||
           inequality->function == FUNCTION_GREATER_EQUAL;
}

/* Whether an ordinal has room for a number beyond all values of the type. */
static bool has_room(Type type)
{
    return type.kind != TYPE_HUGEINT && !type_is_bytes(type);
}

Expression *loosen_inequality(Query *query, Expression *condition)
{
    if (!is_inequality(condition) || !has_room(condition->arguments.items[0]->type) ||
        !can_fail(query, condition))
        return NULL;
    Expression *sides[2];
    FOR_EACH (argument, condition->arguments) {
        int towards_passing = first_is_greater(condition) == (argument_index == 0) ? 1 : -1;
        sides[argument_index] = expression_ordinal(query->arena, argument,
                                                   can_fail(query, argument) ? towards_passing : 0);
    }
    return expression_test(query->arena, condition->function, sides[0], sides[1]);
}

bool is_loosened(const Expression *condition)
{
    return is_inequality(condition) &&
           expression_is_call(condition->arguments.items[0], FUNCTION_ORDINAL);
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

static CandidateList find_candidates(Query *query, const Plan *join, ExpressionList conditions,
                                     bool build_left)
{
    ColumnSet built = offered_set(query->arena, build_left ? join->input : join->right);
    CandidateList candidates = {0};
    FOR_EACH (condition, conditions) {
        if (!is_inequality(condition) || can_fail(query, condition))
            continue;
        Expression *const *sides = condition->arguments.items;
        int own = reads_any(sides[1], &built);
        if (!reads_only(sides[own], &built) || reads_any(sides[!own], &built))
            continue;
        bool strict =
            condition->function == FUNCTION_LESS || condition->function == FUNCTION_GREATER;
        JoinBound bound = {without_widening(sides[own]), without_widening(sides[!own]),
                           first_is_greater(condition) == (own == 0), strict};
        PUSH(query->arena, candidates, (Candidate){bound, condition});
    }
    return candidates;
}

/* The built value that is bounded from both ends, or null. */
static const Expression *enclosed_value(CandidateList candidates)
{
    FOR_EACH (lower, candidates)
        FOR_EACH (upper, candidates)
            if (lower.bound.built_is_greater && !upper.bound.built_is_greater &&
                expression_equal(lower.bound.built, upper.bound.built))
                return lower.bound.built;
    return NULL;
}

static bool suits_a_tree(const Expression *value)
{
    return value->type.kind != TYPE_BOOLEAN &&
           (has_room(value->type) || expression_is_call(value, FUNCTION_ORDINAL));
}

static bool is_among(ExpressionList conditions, const Expression *wanted)
{
    FOR_EACH (condition, conditions)
        if (expression_equal(condition, wanted))
            return true;
    return false;
}

Band find_band(Query *query, const Plan *join, ExpressionList conditions, bool build_left)
{
    Arena *arena = query->arena;
    CandidateList candidates = find_candidates(query, join, conditions, build_left);
    const Expression *enclosed = enclosed_value(candidates);
    Band band = {.is_closed = enclosed != NULL};
    ExpressionList searched = {0};
    FOR_EACH (candidate, candidates) {
        if (expression_equal(candidate.bound.built,
                             enclosed ? enclosed : candidates.items[0].bound.built)) {
            PUSH(arena, band.bounds, candidate.bound);
            PUSH(arena, searched, candidate.condition);
        }
    }
    size_t exact = searched.count;
    FOR_EACH (candidate, candidates) {
        if (!band.is_closed && !is_among(searched, candidate.condition) &&
            suits_a_tree(candidate.bound.built)) {
            PUSH(arena, band.bounds, candidate.bound);
            PUSH(arena, searched, candidate.condition);
            band.has_second = band.is_closed = true;
        }
    }

    band.one_match_decides = !offers_right_columns(join) && !build_left;
    FOR_EACH (condition, conditions) {
        if (!is_among(expression_slice(searched, 0, exact), condition))
            PUSH(arena, band.residual, condition);
        band.one_match_decides &= is_among(searched, condition) ||
                                  is_among(searched, loosen_inequality(query, condition));
    }
    return band;
}
