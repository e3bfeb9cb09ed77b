/* The domain sinks through each correlated operator, which learns to keep its
 * values apart, until it reaches one that is not correlated and is simply paired
 * with every row. Conditions above then turn that product into a join. */

#include "passes/plan/domain.h"

#include "passes/lower/evaluate.h"

struct Domain {
    ColumnList outer;
    ColumnSet outer_set;
    Plan *reader; /* of the distinct values, with columns in the order of `outer` */
};

Plan *count_missing_groups(Query *query, Plan *join, Plan *aggregate)
{
    Arena *arena = query->arena;
    Plan *compute = plan_create(query, PLAN_COMPUTE, join);
    FOR_EACH (expression, aggregate->expressions) {
        if (expression->kind != EXPRESSION_AGGREGATE || expression->aggregate != AGGREGATE_COUNT)
            continue;
        Column *count = aggregate->columns.items[expression_index];
        Column *padded = query_add_column(query, count->name, count->type);
        aggregate->columns.items[expression_index] = padded;
        PUSH(arena, compute->columns, count);
        PUSH(arena, compute->expressions,
             expression_binary(arena, FUNCTION_COALESCE, count->type,
                               expression_column(arena, padded),
                               expression_integer(arena, count->type, 0)));
    }
    return compute;
}

ExpressionList match_domains(Query *query, const Substitution *left, const Substitution *right)
{
    ExpressionList conditions = {0};
    FOR_EACH (outer, right->columns) {
        Expression *first =
            left ? AT(left->expressions, outer_index) : expression_column(query->arena, outer);
        PUSH(query->arena, conditions,
             expression_test(query->arena, FUNCTION_NOT_DISTINCT, first,
                             right->expressions.items[outer_index]));
    }
    return conditions;
}

/* Groups by the columns that stand for the domain. `inner` then names the keys. */
static void group_by_domain(Query *query, Plan *aggregate, Substitution *inner)
{
    Substitution keys = {0};
    FOR_EACH (outer, inner->columns)
        substitution_add(query->arena, &keys, outer,
                         add_group_key(query, aggregate, inner->expressions.items[outer_index]));
    *inner = keys;
}

Domain *domain_create(Query *query, const Plan *reader, ColumnList outer)
{
    Arena *arena = query->arena;
    Substitution renaming = {0};
    Plan *distinct = plan_create(query, PLAN_AGGREGATE, read_again(query, reader, &renaming));
    FOR_EACH (column, outer)
        add_group_key(query, distinct,
                      substitute(arena, expression_column(arena, column), &renaming));

    Domain *domain = NEW(arena, Domain);
    *domain = (Domain){outer, set_of(arena, outer), share_plan(query, distinct, "domain")};
    return domain;
}

static Plan *read_domain(Query *query, const Domain *domain, Substitution *inner)
{
    Substitution renaming = {0};
    Plan *reader = read_again(query, domain->reader, &renaming);
    *inner = (Substitution){domain->outer, renaming.expressions};
    return reader;
}

static Plan *push_into_aggregate(Query *query, Plan *aggregate, const Domain *domain,
                                 Substitution *inner)
{
    bool always_has_a_row = aggregate->key_count == 0;
    group_by_domain(query, aggregate, inner);
    if (!always_has_a_row)
        return aggregate;

    Substitution groups = *inner;
    Plan *values = read_domain(query, domain, inner);
    Plan *join =
        plan_join(query, JOIN_LEFT, values, aggregate, match_domains(query, inner, &groups));
    return count_missing_groups(query, join, aggregate);
}

/* A limit for each value of the domain. The rows of each keep their order, as a window's sort is
 * stable. */
static Plan *push_into_limit(Query *query, Plan *limit, const Substitution *inner)
{
    Arena *arena = query->arena;
    Plan *sort = limit->input->kind == PLAN_SORT ? limit->input
                                                 : plan_create(query, PLAN_SORT, limit->input);
    Plan *numbered =
        plan_window(query, sort->input, inner->expressions, sort->expressions, sort->directions);
    Expression *number =
        expression_column(arena, plan_define(query, numbered, "number",
                                             expression_window(arena, WINDOW_ROW_NUMBER,
                                                               TYPE(BIGINT), (ExpressionList){0})));

    RowWindow window = evaluate_limit(query, limit);
    ExpressionList conditions = {0};
    PUSH(arena, conditions,
         expression_test(arena, FUNCTION_GREATER, number,
                         expression_integer(arena, TYPE(BIGINT), window.offset)));
    PUSH(arena, conditions,
         expression_test(arena, FUNCTION_LESS_EQUAL, number,
                         expression_integer(arena, TYPE(BIGINT), window.offset + window.count)));
    return plan_filter(query, numbered, conditions);
}

static void substitute_in_plan(Arena *arena, Plan *plan, const Substitution *substitution)
{
    if (!plan)
        return;
    substitute_in_operator(arena, plan, substitution);
    substitute_in_plan(arena, plan->input, substitution);
    substitute_in_plan(arena, plan->right, substitution);
}

/* Gives the operator one more column for each of the domain's. */
static Substitution add_domain_columns(Query *query, Plan *plan, const Domain *domain)
{
    Substitution added = {0};
    FOR_EACH (outer, domain->outer) {
        PUSH(query->arena, plan->columns, query_add_column(query, outer->name, outer->type));
        substitution_add(query->arena, &added, outer, LAST(plan->columns));
    }
    return added;
}

/* Gives a union one more column. */
static Column *add_united(Query *query, Plan *plan, const char *name, Expression *left,
                          Expression *right)
{
    PUSH_AT(query->arena, plan->expressions, plan->columns.count, left);
    PUSH(query->arena, plan->expressions, right);
    PUSH(query->arena, plan->columns, query_add_column(query, name, left->type));
    return LAST(plan->columns);
}

/* A value of the domain has one round even without first rows, so it gets a row that is
 * not real. Returns the recursion's column that tells the others from it. */
static Column *add_unreal_row(Query *query, Plan *recursion)
{
    Arena *arena = query->arena;
    Expression *yes = expression_integer(arena, TYPE(BOOLEAN), true);
    Plan *first = recursion->input = plan_create(query, PLAN_UNION, recursion->input);
    first->right = plan_single_row(query);
    FOR_EACH (column, recursion->columns) {
        Expression **own = &recursion->expressions.items[column_index];
        *own = expression_column(arena, add_united(query, first, column->name, *own,
                                                   expression_null(arena, column->type)));
    }
    Column *real =
        add_united(query, first, "real", yes, expression_integer(arena, TYPE(BOOLEAN), false));
    return add_united(query, recursion, "real", expression_column(arena, real), yes);
}

/* Makes each read of the recursion's round see only the real rows for the outer values at hand. */
static Plan *correlate_rounds(Query *query, Plan *plan, const Plan *recursion, const Domain *domain)
{
    if (!plan)
        return NULL;
    plan->input = correlate_rounds(query, plan->input, recursion, domain);
    plan->right = correlate_rounds(query, plan->right, recursion, domain);
    if (plan->kind != PLAN_ROUND || plan->recursion != recursion)
        return plan;
    PUSH(query->arena, plan->columns, query_add_column(query, "real", TYPE(BOOLEAN)));
    Expression *real = expression_column(query->arena, LAST(plan->columns));
    Substitution own = add_domain_columns(query, plan, domain);
    ExpressionList conditions = match_domains(query, NULL, &own);
    PUSH(query->arena, conditions, real);
    return plan_filter(query, plan, conditions);
}

/* The rounds for all values of the domain run together. The right input becomes a subquery
 * of the values that still have rows, and has its turn later. */
static Plan *push_into_rounds(Query *query, Plan *recursion, const Domain *domain,
                              Substitution *inner)
{
    Plan *term = correlate_rounds(query, recursion->right, recursion, domain);
    Plan *active = plan_create(query, PLAN_AGGREGATE, plan_round(query, recursion));
    *inner = add_domain_columns(query, active->input, domain);
    group_by_domain(query, active, inner);
    substitute_in_plan(query->arena, term, inner);
    return plan_join(query, JOIN_INNER, active, term, (ExpressionList){0});
}

static Plan *push_into_union(Query *query, Plan *plan, const Domain *domain, Substitution *inner)
{
    Arena *arena = query->arena;
    Substitution sides[2] = {0};
    plan->input = push_domain(query, plan->input, domain, &sides[0]);
    plan->right = plan->kind == PLAN_RECURSION ? push_into_rounds(query, plan, domain, &sides[1])
                                               : push_domain(query, plan->right, domain, &sides[1]);

    size_t width = plan->columns.count;
    FOR_EACH (expression, plan->expressions)
        plan->expressions.items[expression_index] =
            substitute(arena, expression, &sides[expression_index >= width]);
    *inner = (Substitution){0};
    FOR_EACH (outer, domain->outer)
        substitution_add(arena, inner, outer,
                         add_united(query, plan, outer->name,
                                    sides[0].expressions.items[outer_index],
                                    AT(sides[1].expressions, outer_index)));
    return plan;
}

static Plan *push_into_recursion(Query *query, Plan *recursion, const Domain *domain,
                                 Substitution *inner)
{
    ExpressionList real = {0};
    PUSH(query->arena, real, expression_column(query->arena, add_unreal_row(query, recursion)));
    return plan_filter(query, push_into_union(query, recursion, domain, inner), real);
}

/* Either side may be padded, so the domain's values are taken from whichever is not. */
static Plan *push_into_full_join(Query *query, Plan *join, const Domain *domain,
                                 Substitution *inner)
{
    Arena *arena = query->arena;
    Substitution left = {0}, right = {0};
    join->input = push_domain(query, join->input, domain, &left);
    join->right = push_domain(query, join->right, domain, &right);
    ExpressionList conditions = match_domains(query, &left, &right);
    FOR_EACH (condition, join->expressions)
        PUSH(arena, conditions, substitute(arena, condition, &left));
    join->expressions = conditions;

    Plan *compute = plan_create(query, PLAN_COMPUTE, join);
    *inner = (Substitution){0};
    FOR_EACH (outer, domain->outer) {
        Expression *either = expression_binary(arena, FUNCTION_COALESCE, outer->type,
                                               left.expressions.items[outer_index],
                                               right.expressions.items[outer_index]);
        substitution_add(arena, inner, outer, plan_define(query, compute, outer->name, either));
    }
    return compute;
}

static bool needs_domain_only_on_right(Query *query, const Plan *join, const Domain *domain)
{
    ColumnSet left = offered_set(query->arena, join->input);
    return join->join == JOIN_INNER && !plan_reads_any(join->input, &domain->outer_set) &&
           !plan_reads_any(join->right, &left);
}

Plan *push_domain(Query *query, Plan *plan, const Domain *domain, Substitution *inner)
{
    if (!plan_reads_any(plan, &domain->outer_set))
        return plan_join(query, JOIN_INNER, plan, read_domain(query, domain, inner),
                         (ExpressionList){0});
    if (plan_unites(plan))
        return (plan->kind == PLAN_UNION ? push_into_union : push_into_recursion)(query, plan,
                                                                                  domain, inner);
    if (plan->kind == PLAN_JOIN && plan->join == JOIN_FULL)
        return push_into_full_join(query, plan, domain, inner);

    if (plan->kind == PLAN_JOIN && needs_domain_only_on_right(query, plan, domain)) {
        plan->right = push_domain(query, plan->right, domain, inner);
    } else {
        /* A correlated right input now depends on the left, and has its turn later. */
        plan->input = push_domain(query, plan->input, domain, inner);
        substitute_in_plan(query->arena, plan->right, inner);
    }
    substitute_in_operator(query->arena, plan, inner);

    if (plan->kind == PLAN_AGGREGATE)
        return push_into_aggregate(query, plan, domain, inner);
    for (size_t key = 0; plan->kind == PLAN_WINDOW && key < inner->expressions.count; key++)
        PUSH_AT(query->arena, plan->expressions, plan->columns.count + plan->partition_count++,
                inner->expressions.items[key]);
    return plan->kind == PLAN_LIMIT ? push_into_limit(query, plan, inner) : plan;
}
