#include "ir/plan_copy.h"

typedef struct {
    const void *original;
    void *copy;
} Pair;

typedef struct {
    Query *query;
    LIST(Pair) copied; /* shared plans and recursions */
} Copying;

static void *find_copy(const Copying *copying, const void *original)
{
    FOR_EACH (pair, copying->copied)
        if (pair.original == original)
            return pair.copy;
    return NULL;
}

static ExpressionList copy_expressions(const Query *query, ExpressionList expressions);

static Expression *copy_expression(const Query *query, const Expression *original)
{
    if (!original)
        return NULL;
    Expression *copy = NEW(query->arena, Expression);
    *copy = *original;
    copy->column = original->column ? query->columns.items[original->column->id] : NULL;
    copy->arguments = copy_expressions(query, original->arguments);
    copy->filter = copy_expression(query, original->filter);
    copy->directions.capacity = 0;
    copy->fallibility = FALLIBILITY_UNKNOWN;
    return copy;
}

static ExpressionList copy_expressions(const Query *query, ExpressionList expressions)
{
    ExpressionList copies = {0};
    FOR_EACH (expression, expressions)
        PUSH(query->arena, copies, copy_expression(query, expression));
    return copies;
}

static ColumnList same_columns(const Query *query, ColumnList columns)
{
    ColumnList copies = {0};
    FOR_EACH (column, columns)
        PUSH(query->arena, copies, query->columns.items[column->id]);
    return copies;
}

static Plan *copy_plan(Copying *copying, const Plan *original);

static SharedPlan *copy_shared(Copying *copying, const SharedPlan *original)
{
    SharedPlan *copy = find_copy(copying, original);
    if (!copy) {
        copy = query_add_shared(copying->query, original->name, copy_plan(copying, original->plan));
        PUSH(copying->query->arena, copying->copied, (Pair){original, copy});
    }
    copy->readers++;
    return copy;
}

static Plan *copy_plan(Copying *copying, const Plan *original)
{
    if (!original)
        return NULL;
    assert(original->sieves.count == 0);
    Query *query = copying->query;
    Plan *copy = NEW(query->arena, Plan);
    *copy = *original;
    if (original->kind == PLAN_RECURSION)
        PUSH(query->arena, copying->copied, (Pair){original, copy});
    copy->input = copy_plan(copying, original->input);
    copy->right = copy_plan(copying, original->right);
    copy->columns = same_columns(query, original->columns);
    copy->expressions = copy_expressions(query, original->expressions);
    copy->test = copy_expression(query, original->test);
    copy->shared = original->shared ? copy_shared(copying, original->shared) : NULL;
    copy->recursion = original->recursion ? find_copy(copying, original->recursion) : NULL;
    copy->directions.capacity = 0;
    copy->rows = 0;
    return copy;
}

Query *query_copy(Arena *arena, const Query *query, const Plan *root, ColumnList outputs)
{
    Query *copy = query_create(arena);
    copy->session = query->session;
    FOR_EACH (column, query->columns) {
        Column *same = query_add_column(copy, column->name, column->type);
        same->table = column->table;
        same->ordinal = column->ordinal;
    }
    copy->plan = copy_plan(&(Copying){.query = copy}, root);
    copy->outputs = same_columns(copy, outputs);
    bool is_whole = outputs.items == query->outputs.items;
    FOR_EACH (output, outputs)
        PUSH(arena, copy->output_names,
             is_whole ? AT(query->output_names, output_index) : output->name);
    return copy;
}
