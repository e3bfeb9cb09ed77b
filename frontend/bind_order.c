/* Binds ORDER BY, LIMIT and OFFSET. */

#include "frontend/binder.h"

int ordinal_position(Arena *arena, const Ast *key, size_t count, const char *clause)
{
    const Expression *number = key->kind == AST_NUMBER ? bind_number(arena, key) : NULL;
    if (!number || !is_integer_literal(number))
        return NOT_FOUND;
    if (number->value.integer < 1 || number->value.integer > (Int128)count)
        fail(arena, ERROR_QUERY, key->span, "%s %s is out of range: the result has %zu column%s",
             clause, key->text, count, count == 1 ? "" : "s");
    return (int)number->value.integer - 1;
}

/* In a SELECT, an alias outranks the columns of FROM. A set operation has no FROM,
 * and so a key is matched by its spelling with the names of the result. */
static int result_position(const Scope *scope, const Ast *key, const Relation *result)
{
    int position = ordinal_position(scope->arena, key, result->fields.count, "ORDER BY");
    if (position != NOT_FOUND)
        return position;
    if (!scope->select_list)
        return name_index_find(&result->index, ast_column_name(scope->arena, key));
    if (key->kind != AST_COLUMN || key->qualifier)
        return NOT_FOUND;
    position = find_alias(scope, key);
    if (position != NOT_FOUND)
        return position;
    /* FROM settles a name that the result has twice, or finds it ambiguous. */
    position = name_index_find(&result->index, key->text);
    bool is_unique =
        position == NOT_FOUND || name_index_earlier(&result->index, position) == NOT_FOUND;
    return is_unique ? position : NOT_FOUND;
}

static void add_sort_key(const Scope *scope, Plan *sort, Expression *key, unsigned flags)
{
    const Environment *environment = scope->binder->environment;
    bool descending = flags & FLAG_DESCENDING;
    bool nulls_first =
        descending ? environment->nulls_first_descending : environment->nulls_first_ascending;
    if (flags & (FLAG_NULLS_FIRST | FLAG_NULLS_LAST))
        nulls_first = flags & FLAG_NULLS_FIRST;

    if (key->kind == EXPRESSION_CONSTANT)
        return;
    PUSH(scope->arena, sort->expressions, key);
    PUSH(scope->arena, sort->directions, (Direction){descending, nulls_first});
    check_column_count(scope->arena, sort->expressions.count, key->span);
}

Plan *bind_order(const Scope *scope, const Ast *order, const Relation *result)
{
    Plan *sort = plan_create(scope->binder->query, PLAN_SORT, NULL);
    AstList keys = ast_items(order);
    FOR_EACH (key, keys) {
        if (key->flags & FLAG_ALL) {
            FOR_EACH (field, result->fields)
                add_sort_key(scope, sort, field.value, key->flags);
            continue;
        }
        int position = result_position(scope, key->operand, result);
        add_sort_key(scope, sort,
                     position == NOT_FOUND ? bind_expression(scope, key->operand)
                                           : result->fields.items[position].value,
                     key->flags);
    }
    return sort;
}

void apply_order(Relation *relation, Plan *sort)
{
    if (sort->expressions.count == 0 || relation->has_one_row)
        return;
    sort->input = relation->plan;
    relation->plan = sort;
}

static Expression *bind_row_count(const Scope *outer, const Ast *node, const char *clause)
{
    if (!node)
        return expression_null(outer->arena, TYPE(BIGINT));
    Expression *count = bind_constant(outer, node, clause);
    if (is_integer_literal(count) && count->value.integer < 0)
        fail(outer->arena, ERROR_QUERY, node->span, "%s cannot be negative", clause);
    return convert(outer->arena, count, TYPE(BIGINT));
}

void apply_limit(const Scope *outer, Relation *relation, const Ast *limit, const Ast *offset)
{
    if (!limit && !offset)
        return;
    relation->plan = plan_create(outer->binder->query, PLAN_LIMIT, relation->plan);
    PUSH(outer->arena, relation->plan->expressions, bind_row_count(outer, limit, "LIMIT"));
    PUSH(outer->arena, relation->plan->expressions, bind_row_count(outer, offset, "OFFSET"));
    relation->has_one_row = false;
}
