/* Leaves in their table the columns that only pass through joins and a sort on their way to
 * a limit. The number of their row goes instead, and they are fetched for the rows that come out.
 */

#include "passes/passes.h"
#include "passes/plan/estimate.h"

#define LARGEST_KEPT_SHARE 0.25

static void defer_columns(Query *query, Plan *source, const ColumnSet *read, Plan **top)
{
    ColumnList late = {0};
    bool pays = false;
    FOR_EACH (column, source->columns) {
        if (!column->table || set_contains(read, column))
            continue;
        pays = pays || late.count > 0 || is_stored_text(column);
        PUSH(query->arena, late, column);
    }
    if (!pays)
        return;
    KEEP_IF(column, source->columns, !column->table || set_contains(read, column));
    Column *row = source->kind == PLAN_SCAN ? scan_row_number(query, source)
                                            : source->expressions.items[0]->column;
    *top = plan_fetch(query, *top, source->table, row);
    (*top)->columns = late;
}

/* A side that may be padded has no row to fetch from. */
static void defer_below(Query *query, Plan **place, ColumnSet *read, Plan **top)
{
    Plan *plan = *place;
    FOR_EACH (expression, plan->expressions)
        add_reads(read, expression);
    if (plan->table)
        defer_columns(query, plan, read, top);
    bool passes_columns = plan->kind == PLAN_SORT || plan->kind == PLAN_FILTER ||
                          plan->kind == PLAN_COMPUTE || plan->kind == PLAN_FETCH ||
                          (plan->kind == PLAN_JOIN && plan->join != JOIN_FULL);
    if (passes_columns)
        defer_below(query, &plan->input, read, top);
    if (plan->kind == PLAN_JOIN && plan->join == JOIN_INNER)
        defer_below(query, &plan->right, read, top);
    if (plan->kind == PLAN_FETCH && plan->columns.count == 0)
        *place = plan->input;
}

static Plan *fetch_above_limit(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, fetch_above_limit);
    Plan *top = plan;
    if (plan->kind == PLAN_LIMIT && plan->input->kind == PLAN_SORT &&
        estimate_rows(query, plan) <= LARGEST_KEPT_SHARE * estimate_rows(query, plan->input))
        defer_below(query, &plan->input, &(ColumnSet){.arena = query->arena}, &top);
    return top;
}

void fetch_late(Query *query)
{
    rewrite_plans(query, fetch_above_limit);
}
