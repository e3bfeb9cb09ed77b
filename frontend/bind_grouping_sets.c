/* Computes several grouping sets with one aggregate.
 *
 * Each set has a number, whose low bits say which keys it has, and whose high bits
 * tell repeats of one set apart. The input is crossed with those numbers, and
 * grouped by the number and by all keys, each NULL where its bit is clear.
 *
 * That multiplies the rows. So where every aggregate can be combined from partial
 * results, the input is first grouped by all keys, and only the groups are multiplied.
 *
 * A set without keys has a row even if there is no input. A full join with the
 * numbers of those sets supplies it. */

#include "frontend/binder.h"

#include <string.h>

/* The bits that GROUPING_SET_LIMIT repeats leave in a BIGINT, and those of GROUPING's result. */
enum { VARYING_KEY_LIMIT = 50, GROUPING_ARGUMENT_LIMIT = 63 };

static Expression *define(Query *query, Plan *plan, const char *name, Expression *expression)
{
    return expression_column(query->arena, plan_define(query, plan, name, expression));
}

bool lists_sets(const Ast *node)
{
    return node->kind == AST_GROUPING_SETS || node->kind == AST_ROLLUP || node->kind == AST_CUBE;
}

/* The column of USING in a RIGHT join is an earlier field's name for this one. */
static void replace_field(Relation *relation, size_t position, Expression *value)
{
    Field *field = &relation->fields.items[position];
    const Expression *old = field->value;
    field->value = value;
    int named =
        field->unqualified ? (int)position : name_index_earlier(&relation->index, (int)position);
    if (named != NOT_FOUND && relation->fields.items[named].unqualified == old)
        relation->fields.items[named].unqualified = value;
}

void separate_fields(Query *query, Relation *relation)
{
    Arena *arena = query->arena;
    bool *is_taken = NEW_ARRAY(arena, bool, query->columns.count);
    Plan *copies = plan_create(query, PLAN_COMPUTE, relation->plan);
    FOR_EACH (field, relation->fields) {
        const Column *column = field.value->column;
        if (column && !is_taken[column->id])
            is_taken[column->id] = true;
        else
            replace_field(relation, field_index,
                          define(query, copies, field.name, settle_null(arena, field.value)));
    }
    if (copies->columns.count > 0)
        relation->plan = copies;
}

KeySet key_bit(Arena *arena, const Grouping *grouping, const Column *key, Span span)
{
    const Plan *plan = grouping->plan;
    for (size_t index = grouping->plain_keys; index < plan->key_count; index++) {
        if (index - grouping->plain_keys == VARYING_KEY_LIMIT)
            fail(arena, ERROR_UNSUPPORTED, span,
                 "more than %d keys in grouping sets are not supported", VARYING_KEY_LIMIT);
        if (plan->columns.items[index] == key)
            return (KeySet)1 << (index - grouping->plain_keys);
    }
    return 0;
}

/* `chosen` in the sets that have the key, and else `otherwise`. */
static Expression *if_grouped(Arena *arena, const Grouping *grouping, Column *set_number,
                              const Column *key, Expression *chosen, Expression *otherwise)
{
    KeySet bit = key_bit(arena, grouping, key, NO_SPAN);
    bool is_in_all = true;
    FOR_EACH (set, grouping->sets)
        is_in_all &= (set & bit) == bit;
    if (is_in_all)
        return chosen;
    Expression *low_bits = operate(arena, "%", expression_column(arena, set_number),
                                   bigint_constant(arena, (int64_t)bit * 2), NO_SPAN);
    Expression *has_key =
        operate(arena, ">=", low_bits, bigint_constant(arena, (int64_t)bit), NO_SPAN);
    return make_case(arena, ARGUMENTS(arena, has_key, chosen, otherwise), chosen->span);
}

bool is_grouping_call(const Ast *node)
{
    return strcmp(node->text, "grouping") == 0 || strcmp(node->text, "grouping_id") == 0;
}

Expression *bind_grouping_call(const Scope *input, const Grouping *grouping, const Ast *node)
{
    Arena *arena = input->arena;
    check_plain_call(arena, node);
    if (node->items.count == 0 || node->items.count > GROUPING_ARGUMENT_LIMIT)
        fail(arena, ERROR_QUERY, node->span, "GROUPING takes from 1 to %d arguments",
             GROUPING_ARGUMENT_LIMIT);

    Expression *zero = bigint_constant(arena, 0), *bits = zero;
    FOR_EACH (item, node->items) {
        Column *key = find_key(grouping, settle_null(arena, bind_expression(input, item)));
        if (!key)
            fail(arena, ERROR_QUERY, item->span, "an argument of GROUPING must be in GROUP BY");
        Expression *weight =
            bigint_constant(arena, (int64_t)1 << (node->items.count - 1 - item_index));
        bits = operate(arena, "+", bits,
                       if_grouped(arena, grouping, grouping->set_number, key, zero, weight),
                       node->span);
    }
    return bits;
}

/* A PLAN_VALUES with the number of each set, or of each that has no keys. */
static Plan *set_numbers(Query *query, const Grouping *grouping, bool only_empty)
{
    Arena *arena = query->arena;
    Plan *values = plan_create(query, PLAN_VALUES, NULL);
    PUSH(arena, values->columns, query_add_column(query, "set", TYPE(BIGINT)));
    size_t key_bits = grouping->plan->key_count - grouping->plain_keys;
    FOR_EACH (set, grouping->sets) {
        if (only_empty && (set != 0 || grouping->plain_keys > 0))
            continue;
        KeySet repeats = 0;
        for (size_t earlier = 0; earlier < set_index; earlier++)
            repeats += grouping->sets.items[earlier] == set;
        PUSH(arena, values->expressions,
             bigint_constant(arena, (int64_t)(repeats << key_bits | set)));
    }
    values->row_count = values->expressions.count;
    return values;
}

static bool has_partial_results(const Plan *plan)
{
    for (size_t index = plan->key_count; index < plan->columns.count; index++) {
        const Expression *aggregate = plan->expressions.items[index];
        if (aggregate->distinct || aggregate->aggregate > AGGREGATE_ANY)
            return false;
    }
    return true;
}

/* Adds the aggregate's partial results to `first`, and what combines them to `second`. */
static Expression *combine_partial_results(Query *query, Plan *first, Plan *second,
                                           const char *name, const Expression *aggregate)
{
    Arena *arena = query->arena;
    GroupCall combined = {
        .arena = arena, .query = query, .name = name, .span = aggregate->span, .plan = second};
    GroupCall partial = combined;
    partial.plan = first;
    partial.filter = aggregate->filter;

    Aggregate kind = aggregate->aggregate;
    if (kind == AGGREGATE_AVERAGE) {
        Expression *value = aggregate->arguments.items[0];
        Expression *sum = sum_part(&combined, sum_part(&partial, value));
        Expression *count =
            convert(arena, sum_part(&combined, count_part(&partial, value)), TYPE(BIGINT));
        return type_is_float(sum->type) ? combine(&combined, "/", sum, count)
                                        : make_call(arena, FUNCTION_MEAN, TYPE(DOUBLE),
                                                    ARGUMENTS(arena, sum, count), aggregate->span);
    }
    Expression *part = aggregate_part(&partial, kind, aggregate->type, aggregate->arguments);
    if (kind == AGGREGATE_COUNT)
        return convert(arena, sum_part(&combined, part), TYPE(BIGINT));
    return aggregate_part(&combined, kind, aggregate->type, ARGUMENTS(arena, part));
}

/* Groups by the set's number and by its keys, whose columns are those that were bound. */
static Plan *group_by_sets(Query *query, const Grouping *grouping, Plan *first, Plan *input)
{
    Arena *arena = query->arena;
    const Plan *bound = grouping->plan;
    Plan *numbers = set_numbers(query, grouping, false);
    Plan *crossed =
        plan_join(query, JOIN_INNER, first ? first : input, numbers, (ExpressionList){0});
    Plan *plan = plan_create(query, PLAN_AGGREGATE, crossed);
    Column *number = numbers->columns.items[0];
    plan_define(query, plan, "set", expression_column(arena, number));

    for (size_t index = 0; index < bound->key_count; index++) {
        Column *column = bound->columns.items[index];
        Expression *key = bound->expressions.items[index];
        if (first) {
            key = define(query, first, column->name, key);
            first->key_count++;
        }
        PUSH(arena, plan->columns, column);
        PUSH(arena, plan->expressions,
             if_grouped(arena, grouping, number, column, key, expression_null(arena, key->type)));
    }
    plan->key_count = plan->columns.count;
    return plan;
}

static void compute_column(Arena *arena, Plan *compute, Column *column, Expression *value)
{
    PUSH(arena, compute->columns, column);
    PUSH(arena, compute->expressions, value);
}

Plan *apply_grouping_sets(Query *query, const Grouping *grouping, Plan *input)
{
    Arena *arena = query->arena;
    const Plan *bound = grouping->plan;
    Plan *first = has_partial_results(bound) ? plan_create(query, PLAN_AGGREGATE, input) : NULL;
    Plan *groups = group_by_sets(query, grouping, first, input);
    Plan *result = plan_create(query, PLAN_COMPUTE, groups);

    Expression *number = expression_column(arena, groups->columns.items[0]);
    Plan *empty_sets = set_numbers(query, grouping, true);
    if (empty_sets->row_count > 0) {
        Expression *wanted = expression_column(arena, empty_sets->columns.items[0]);
        result->input = plan_join(query, JOIN_FULL, groups, empty_sets,
                                  ARGUMENTS(arena, operate(arena, "=", number, wanted, NO_SPAN)));
        number = operate(arena, "coalesce", number, wanted, NO_SPAN);
    }
    compute_column(arena, result, grouping->set_number, number);

    for (size_t index = bound->key_count; index < bound->columns.count; index++) {
        Column *column = bound->columns.items[index];
        Expression *aggregate = bound->expressions.items[index];
        Expression *value =
            first ? combine_partial_results(query, first, groups, column->name, aggregate)
                  : define(query, groups, column->name, aggregate);
        if (aggregate->aggregate == AGGREGATE_COUNT)
            value = operate(arena, "coalesce", value, bigint_constant(arena, 0), aggregate->span);
        compute_column(arena, result, column, value);
    }
    return result;
}
