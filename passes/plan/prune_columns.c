/* Removes the columns that nothing reads, and replaces a column that merely
 * renames another with that other. Afterwards the scans name exactly the
 * columns that must be loaded, and fewer operators stand between joins.
 *
 * Columns are identities, so one set of needed columns serves the whole query,
 * provided that readers are visited before what they read: parents before
 * children, a join's right input (which may depend on its left) first, and
 * shared plans last. A recursion reads itself, and keeps all of its columns. */

#include "passes/passes.h"
#include "passes/plan/columns.h"

static bool is_renaming(const Plan *plan, size_t position)
{
    return plan->kind == PLAN_COMPUTE && AT(plan->expressions, position)->kind == EXPRESSION_COLUMN;
}

static Expression *rename_in(Arena *arena, Expression *expression, Column *const *originals)
{
    Substitution renaming = {0};
    ColumnList reads = list_reads(arena, expression);
    FOR_EACH (column, reads)
        if (originals[column->id])
            substitution_add(arena, &renaming, column, originals[column->id]);
    return renaming.columns.count > 0 ? substitute(arena, expression, &renaming) : expression;
}

/* A copy of a correlated column is no renaming, since an outer join may pad the
 * copy with NULL and not the original. A reader that offers a shared plan's own
 * columns follows their renaming. */
static void bypass_renamings(Arena *arena, Plan *plan, Column **originals)
{
    if (!plan || plan->kind == PLAN_VALUES)
        return;
    bypass_renamings(arena, plan->input, originals);
    bypass_renamings(arena, plan->right, originals);

    ExpressionList renamed = {0};
    FOR_EACH (expression, plan->expressions)
        PUSH(arena, renamed, rename_in(arena, expression, originals));
    plan->expressions = renamed;
    plan->test = rename_in(arena, plan->test, originals);
    if (plan->kind == PLAN_SHARED)
        FOR_EACH (column, plan->columns)
            if (originals[column->id])
                plan->columns.items[column_index] = originals[column->id];
    if (plan->kind != PLAN_COMPUTE)
        return;

    ColumnSet offered = offered_set(arena, plan->input);
    FOR_EACH (column, plan->columns)
        if (is_renaming(plan, column_index) && reads_only(AT(renamed, column_index), &offered))
            originals[column->id] = renamed.items[column_index]->column;
}

/* Keeps the needed columns, and their expressions in each of `layers` rows or sides. */
static void keep_needed(Arena *arena, Plan *plan, const ColumnSet *needed, size_t layers)
{
    ColumnList columns = {0};
    ExpressionList expressions = {0};
    for (size_t layer = 0; layer < MAX(layers, 1); layer++) {
        FOR_EACH (column, plan->columns) {
            if (column_index >= plan->key_count && !set_contains(needed, column))
                continue;
            if (layer == 0)
                PUSH(arena, columns, column);
            if (layers > 0)
                PUSH(arena, expressions,
                     AT(plan->expressions, layer * plan->columns.count + column_index));
        }
    }
    for (size_t key = plan->columns.count;
         plan->kind == PLAN_WINDOW && key < plan->expressions.count; key++)
        PUSH(arena, expressions, plan->expressions.items[key]);
    plan->columns = columns;
    plan->expressions = expressions;
}

static Plan *prune(Arena *arena, Plan *plan, ColumnSet *needed)
{
    switch (plan->kind) {
    case PLAN_SCAN:
    case PLAN_FETCH: KEEP_IF(column, plan->columns, set_contains(needed, column)); break;
    case PLAN_VALUES: keep_needed(arena, plan, needed, plan->row_count); break;
    case PLAN_UNION: keep_needed(arena, plan, needed, 2); break;
    case PLAN_SHARED:
    case PLAN_COMPUTE:
    case PLAN_WINDOW:
    case PLAN_AGGREGATE: keep_needed(arena, plan, needed, 1); break;
    default: break;
    }
    bool unused_mark = plan->kind == PLAN_JOIN && plan->join == JOIN_MARK &&
                       !set_contains(needed, plan->columns.items[0]);
    bool only_adds_columns =
        plan->kind == PLAN_COMPUTE || plan->kind == PLAN_WINDOW || plan->kind == PLAN_FETCH;
    if (unused_mark || (only_adds_columns && plan->columns.count == 0))
        return prune(arena, plan->input, needed);

    FOR_EACH (expression, plan->expressions)
        add_reads(needed, expression);
    add_reads(needed, plan->test);
    if (plan->right)
        plan->right = prune(arena, plan->right, needed);
    if (plan->input)
        plan->input = prune(arena, plan->input, needed);
    return plan;
}

void prune_columns(Query *query)
{
    Arena *arena = query->arena;
    collect_shared_plans(query);

    Column **originals = NEW_ARRAY(arena, Column *, query->columns.count);
    FOR_EACH (shared, query->shared)
        bypass_renamings(arena, shared->plan, originals);
    bypass_renamings(arena, query->plan, originals);
    FOR_EACH (output, query->outputs)
        if (originals[output->id])
            query->outputs.items[output_index] = originals[output->id];

    ColumnSet needed = set_of(arena, query->outputs);
    query->plan = prune(arena, query->plan, &needed);
    for (size_t index = query->shared.count; index > 0; index--) {
        SharedPlan *shared = query->shared.items[index - 1];
        shared->plan = prune(arena, shared->plan, &needed);
    }
    collect_shared_plans(query);
}
