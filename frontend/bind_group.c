/* Binds GROUP BY.
 *
 * The clauses above a grouping are first bound over its input, with each aggregate
 * replaced by the column that will hold it. A second walk then replaces whatever
 * equals a key by that key's column. Any input column left over is an error. */

#include "frontend/binder.h"

Grouping start_grouping(Query *query, int first_input)
{
    return (Grouping){.plan = plan_create(query, PLAN_AGGREGATE, NULL),
                      .first_input = first_input,
                      .end_of_input = (int)query->columns.count};
}

Column *find_key(const Grouping *grouping, const Expression *expression)
{
    return find_defined(grouping->plan, 0, grouping->plan->key_count, expression);
}

static Column *add_key(Query *query, Grouping *grouping, const char *name, Expression *key)
{
    Expression *settled = settle_null(query->arena, key);
    Column *column = find_key(grouping, settled);
    if (!column) {
        column = plan_define(query, grouping->plan, name, settled);
        check_column_count(query->arena, ++grouping->plan->key_count, key->span);
    }
    return column;
}

Relation *distinct_rows(Query *query, Grouping *grouping, const Relation *relation)
{
    Arena *arena = query->arena;
    grouping->plan->input = relation->plan;
    Relation *distinct = relation_create(arena, grouping->plan);
    FOR_EACH (field, relation->fields) {
        Column *key = add_key(query, grouping, field.name, field.value);
        relation_add(arena, distinct, NULL, field.name,
                     field.value->type.kind == TYPE_NULL ? field.value
                                                         : expression_column(arena, key));
    }
    return distinct;
}

typedef struct {
    const Scope *scope;
    SelectList *list;
    Grouping *grouping;
} GroupBy;

/* The item keeps the very expression of its key, so that a subquery in it is joined once. */
static Column *group_by_item(const GroupBy *clause, size_t position)
{
    Item *item = &clause->list->items.items[position];
    item->value = bind_item(*clause->scope, position);
    item->key = add_key(clause->scope->binder->query, clause->grouping, item->name, item->value);
    return item->key;
}

static Column *bind_key(const GroupBy *clause, const Ast *key)
{
    const Scope *scope = clause->scope;
    bool is_name = key->kind == AST_COLUMN;
    int position = ordinal_position(scope->arena, key, clause->list->items.count, scope->clause);
    if (is_name && find_field(scope->arena, scope->relation, key->qualifier, key->text,
                              key->span) == NOT_FOUND)
        position = find_alias(scope, key);
    if (position != NOT_FOUND)
        return group_by_item(clause, (size_t)position);
    return add_key(scope->binder->query, clause->grouping, is_name ? key->text : "key",
                   bind_expression(scope, key));
}

/* The keys of an expression or a row, as a set. */
static KeySet bind_keys(const GroupBy *clause, const Ast *node)
{
    if (node->kind != AST_ROW)
        return key_bit(clause->scope->arena, clause->grouping, bind_key(clause, node), node->span);
    KeySet set = 0;
    FOR_EACH (item, node->items)
        set |= bind_keys(clause, item);
    return set;
}

static void add_set(Arena *arena, KeySetList *sets, KeySet set, Span span)
{
    if (sets->count == GROUPING_SET_LIMIT)
        fail(arena, ERROR_UNSUPPORTED, span, "more than %d grouping sets are not supported",
             GROUPING_SET_LIMIT);
    PUSH(arena, *sets, set);
}

/* Each element of a ROLLUP extends the last set so far, and each of a CUBE extends all. */
static KeySetList bind_sets(const GroupBy *clause, const Ast *node)
{
    Arena *arena = clause->scope->arena;
    KeySetList sets = {0};
    if (node->kind != AST_GROUPING_SETS)
        add_set(arena, &sets, lists_sets(node) ? 0 : bind_keys(clause, node), node->span);
    if (!lists_sets(node))
        return sets;

    FOR_EACH (item, node->items) {
        if (node->kind == AST_GROUPING_SETS) {
            KeySetList listed = bind_sets(clause, item);
            FOR_EACH (set, listed)
                add_set(arena, &sets, set, node->span);
            continue;
        }
        KeySet keys = bind_keys(clause, item);
        size_t count = sets.count;
        for (size_t index = node->kind == AST_CUBE ? 0 : count - 1; index < count; index++)
            add_set(arena, &sets, sets.items[index] | keys, node->span);
    }
    return sets;
}

static KeySetList combine_sets(Arena *arena, KeySetList earlier, KeySetList later, Span span)
{
    KeySetList sets = {0};
    FOR_EACH (left, earlier)
        FOR_EACH (right, later)
            add_set(arena, &sets, left | right, span);
    return sets;
}

static bool may_vary(const Ast *node)
{
    return node->kind == AST_COLUMN || holds_query(node);
}

static bool sees_many_rows(const Ast *node)
{
    return is_aggregate_call(node) || node->kind == AST_WINDOW_CALL;
}

void bind_group_by(const Scope *scope, SelectList *list, Grouping *grouping, const Ast *groups)
{
    GroupBy clause = {scope, list, grouping};
    grouping->plain_keys = SIZE_MAX;
    if (groups->flags & FLAG_ALL)
        FOR_EACH (item, list->items)
            if (!item.node ||
                (ast_contains(item.node, may_vary) && !ast_contains(item.node, sees_many_rows)))
                group_by_item(&clause, item_index);
    FOR_EACH (element, groups->items)
        if (!lists_sets(element))
            bind_keys(&clause, element);

    grouping->plain_keys = grouping->plan->key_count;
    PUSH(scope->arena, grouping->sets, 0);
    FOR_EACH (element, groups->items)
        if (lists_sets(element))
            grouping->sets = combine_sets(scope->arena, grouping->sets, bind_sets(&clause, element),
                                          element->span);
    if (grouping->sets.count > 1)
        grouping->set_number = query_add_column(scope->binder->query, "set", TYPE(BIGINT));
}

Expression *read_through_grouping(Binder *binder, Grouping *grouping, Expression *expression)
{
    Arena *arena = binder->arena;
    if (!expression || expression->kind == EXPRESSION_CONSTANT)
        return expression;
    Column *key = find_key(grouping, expression);
    if (key)
        return read_value(arena, expression_column(arena, key), expression->span);

    if (expression->kind == EXPRESSION_COLUMN) {
        const Column *column = expression->column;
        if (!grouping->ungrouped && column->id >= grouping->first_input &&
            column->id < grouping->end_of_input && !is_outer_aggregate(binder, column))
            grouping->ungrouped = expression;
        return expression;
    }
    Expression *rewritten = read_value(arena, expression, expression->span);
    rewritten->arguments = (ExpressionList){0};
    FOR_EACH (argument, expression->arguments)
        PUSH(arena, rewritten->arguments, read_through_grouping(binder, grouping, argument));
    rewritten->filter = read_through_grouping(binder, grouping, expression->filter);
    return rewritten;
}
