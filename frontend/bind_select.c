/* Binds one SELECT, with the ORDER BY that belongs to it. From the bottom up,
 * the plan is: FROM, WHERE, the grouping, HAVING, the select list, DISTINCT and
 * the sort. Each clause has the joins of its subqueries directly below it. */

#include "frontend/binder.h"

typedef struct {
    const Ast *node;
    Query *query;
    int first_own; /* the first column id that is not an outer query's */
    Scope scope;   /* sees FROM and every alias, and allows no aggregate */
    SelectList list;
    Grouping grouping;
} Select;

static void add_item(Arena *arena, SelectList *list, Item item, const char *alias, Span span)
{
    PUSH(arena, list->items, item);
    name_index_add(arena, &list->aliases, alias);
    check_column_count(arena, list->items.count, span);
}

static void expand_star(const Scope *scope, SelectList *list, const Ast *star)
{
    Arena *arena = scope->arena;
    refuse_node(arena, star->star.excluded, "* EXCLUDE");
    refuse_node(arena, star->star.replaced, "* REPLACE");
    size_t count_before = list->items.count;
    FOR_EACH (field, scope->relation->fields) {
        if (star->qualifier ? !names_equal(star->qualifier, field.table) : !field.unqualified)
            continue;
        Expression *value = star->qualifier ? field.value : field.unqualified;
        add_item(arena, list, (Item){NULL, field.name, read_value(arena, value, star->span)}, NULL,
                 star->span);
    }
    if (list->items.count > count_before)
        return;
    if (star->qualifier)
        fail_for_qualifier(scope, star);
    fail(arena, ERROR_QUERY, star->span, "* needs a FROM clause with columns");
}

/* A column keeps the spelling of its definition, whatever case it is read in. */
static const char *item_name(const Scope *scope, const Ast *node)
{
    int position = node->kind != AST_COLUMN ? NOT_FOUND
                                            : find_field(scope->arena, scope->relation,
                                                         node->qualifier, node->text, node->span);
    return position == NOT_FOUND ? ast_column_name(scope->arena, node)
                                 : scope->relation->fields.items[position].name;
}

static SelectList expand_items(const Scope *scope, const Ast *items)
{
    SelectList list = {0};
    FOR_EACH (node, items->items) {
        if (node->kind == AST_STAR)
            expand_star(scope, &list, node);
        else if (node->kind == AST_ALIAS)
            add_item(scope->arena, &list, (Item){node->operand, node->text, NULL}, node->text,
                     node->span);
        else
            add_item(scope->arena, &list, (Item){node, item_name(scope, node), NULL}, NULL,
                     node->span);
    }
    return list;
}

static Scope clause_scope(const Select *select, const char *clause, SubqueryList *subqueries)
{
    Scope scope = select->scope;
    scope.clause = clause;
    scope.subqueries = subqueries;
    return scope;
}

static Expression *bind_item(Scope scope, size_t position)
{
    const Item *item = &scope.select_list->items.items[position];
    scope.visible_items = position;
    return item->value ? item->value : bind_expression(&scope, item->node);
}

static Plan *bind_where(const Select *select, Plan *plan)
{
    SubqueryList subqueries = {0};
    Scope scope = clause_scope(select, "WHERE", &subqueries);
    ExpressionList conditions = bind_conditions(&scope, select->node->select.where);
    return plan_filter(select->query, attach_subqueries(plan, subqueries), conditions);
}

/* The item keeps the very expression of its key, so that a subquery in it is joined once. */
static void group_by_item(Select *select, const Scope *scope, size_t position)
{
    Item *item = &select->list.items.items[position];
    item->value = bind_item(*scope, position);
    add_key(select->query, &select->grouping, item->name, item->value);
}

static bool may_vary(const Ast *node)
{
    return node->kind == AST_COLUMN || node->kind == AST_SUBQUERY || node->kind == AST_EXISTS ||
           node->kind == AST_ANY;
}

static void bind_keys(Select *select, const Ast *groups)
{
    Scope scope = clause_scope(select, "GROUP BY", &select->grouping.subqueries);
    if (groups->flags & FLAG_ALL)
        FOR_EACH (item, select->list.items)
            if (!item.node ||
                (ast_contains(item.node, may_vary) && !ast_contains(item.node, is_aggregate_call)))
                group_by_item(select, &scope, item_index);

    FOR_EACH (key, groups->items) {
        Arena *arena = scope.arena;
        if (key->kind == AST_ROW && key->items.count == 0)
            continue;
        bool is_name = key->kind == AST_COLUMN;
        int position = ordinal_position(arena, key, select->list.items.count, scope.clause);
        if (is_name &&
            find_field(arena, scope.relation, key->qualifier, key->text, key->span) == NOT_FOUND)
            position = find_alias(&scope, key);

        if (position != NOT_FOUND)
            group_by_item(select, &scope, (size_t)position);
        else
            add_key(select->query, &select->grouping, is_name ? key->text : "key",
                    bind_expression(&scope, key));
    }
}

static void rewrite_list(Binder *binder, Grouping *grouping, ExpressionList list)
{
    FOR_EACH (expression, list)
        list.items[expression_index] = read_through_grouping(binder, grouping, expression);
}

static void rewrite_tests(Binder *binder, Grouping *grouping, SubqueryList subqueries)
{
    FOR_EACH (subquery, subqueries)
        if (subquery.join->test)
            subquery.join->test = read_through_grouping(binder, grouping, subquery.join->test);
}

/* What the clauses above the grouping have bound, before it is known whether there is one. */
typedef struct {
    ExpressionList conditions;
    SubqueryList condition_subqueries;
    Relation *result;
    Plan *sort;
    SubqueryList result_subqueries;
} Upper;

static Upper bind_upper_clauses(Select *select, const Ast *order)
{
    Arena *arena = select->scope.arena;
    Upper upper = {.result = relation_create(arena, NULL)};
    Scope scope = clause_scope(select, "SELECT", &upper.result_subqueries);
    scope.grouping = &select->grouping;
    FOR_EACH (item, select->list.items)
        relation_add(arena, upper.result, NULL, item.name, bind_item(scope, item_index));
    upper.sort = bind_order(&scope, order, upper.result);

    scope.subqueries = &upper.condition_subqueries;
    scope.prefers_aliases = true;
    upper.conditions = bind_conditions(&scope, select->node->select.having);
    return upper;
}

static Plan *apply_grouping(Select *select, Upper *upper, Plan *input)
{
    Binder *binder = select->scope.binder;
    Grouping *grouping = &select->grouping;
    FOR_EACH (field, upper->result->fields)
        upper->result->fields.items[field_index].value =
            read_through_grouping(binder, grouping, field.value);
    rewrite_list(binder, grouping, upper->conditions);
    rewrite_tests(binder, grouping, upper->condition_subqueries);
    rewrite_tests(binder, grouping, upper->result_subqueries);
    rewrite_list(binder, grouping, upper->sort->expressions);

    if (grouping->ungrouped)
        fail(binder->arena, ERROR_QUERY, grouping->ungrouped->span,
             "column \"%s\" must be in GROUP BY or inside an aggregate",
             grouping->ungrouped->column->name);
    grouping->plan->input = attach_subqueries(input, grouping->subqueries);
    return grouping->plan;
}

static Relation *apply_distinct(const Select *select, const Relation *relation, Plan *sort)
{
    Binder *binder = select->scope.binder;
    Grouping grouping = start_grouping(select->query, select->first_own);
    Relation *distinct = distinct_rows(select->query, &grouping, relation);
    rewrite_list(binder, &grouping, sort->expressions);
    if (grouping.ungrouped)
        fail(binder->arena, ERROR_QUERY, grouping.ungrouped->span,
             "ORDER BY can only use the select list of a SELECT DISTINCT");
    return distinct;
}

/* A column of an outer query is copied, since an outer join above may make this one NULL. */
static bool needs_computing(const Binder *binder, const Expression *value, int first_own)
{
    if (value->kind == EXPRESSION_COLUMN)
        return value->column->id < first_own || is_outer_aggregate(binder, value->column);
    return value->type.kind != TYPE_NULL;
}

void compute_fields(Binder *binder, Relation *relation, int first_own)
{
    Plan *compute = plan_create(binder->query, PLAN_COMPUTE, relation->plan);
    for (size_t index = 0; index < relation->fields.count; index++) {
        Field *field = &relation->fields.items[index];
        if (needs_computing(binder, field->value, first_own))
            field->value = expression_column(
                binder->arena, plan_define(binder->query, compute, field->name, field->value));
        field->unqualified = field->value;
    }
    if (compute->columns.count > 0)
        relation->plan = compute;
}

/* Sort keys read the select list's columns rather than compute them again. */
static void compute_result(const Select *select, Relation *result, Plan *sort)
{
    Plan *input = result->plan;
    compute_fields(select->scope.binder, result, select->first_own);
    if (result->plan == input)
        return;
    FOR_EACH (key, sort->expressions)
        FOR_EACH (computed, result->plan->expressions)
            if (expression_equal(key, computed))
                sort->expressions.items[key_index] = expression_column(
                    select->scope.arena, result->plan->columns.items[computed_index]);
}

static bool is_grouped(const Select *select)
{
    const Ast *groups = select->node->select.groups;
    return select->grouping.plan->columns.count > 0 || select->node->select.having ||
           (groups && !(groups->flags & FLAG_ALL));
}

Relation *bind_select(const Scope *outer, const Ast *node, const Ast *order)
{
    Query *query = outer->binder->query;
    refuse_node(outer->arena, node->select.windows, "WINDOW");
    refuse_node(outer->arena, node->select.qualify, "QUALIFY");
    refuse_node(outer->arena, node->select.distinct_on, "DISTINCT ON");
    Select select = {.node = node, .query = query, .first_own = (int)query->columns.count};
    Relation *from = node->select.from ? bind_table(outer, node->select.from)
                                       : relation_create(outer->arena, plan_single_row(query));
    select.grouping = start_grouping(query, select.first_own);
    select.scope = inner_scope(outer, from, "SELECT");
    select.list = expand_items(&select.scope, node->select.items);
    select.scope.select_list = &select.list;
    select.scope.visible_items = select.list.items.count;

    Plan *plan = bind_where(&select, from->plan);
    if (node->select.groups)
        bind_keys(&select, node->select.groups);
    Upper upper = bind_upper_clauses(&select, order);

    Relation *result = upper.result;
    result->has_one_row = !node->select.from && !node->select.where;
    if (is_grouped(&select)) {
        plan = apply_grouping(&select, &upper, plan);
        result->has_one_row = plan->key_count == 0 && !node->select.having;
    }
    plan =
        plan_filter(query, attach_subqueries(plan, upper.condition_subqueries), upper.conditions);
    result->plan = attach_subqueries(plan, upper.result_subqueries);

    if (node->flags & FLAG_DISTINCT && !result->has_one_row)
        result = apply_distinct(&select, result, upper.sort);
    else
        compute_result(&select, result, upper.sort);
    apply_order(result, upper.sort);
    return result;
}
