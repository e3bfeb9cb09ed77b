/* Moves computations above a limit, unless its sort needs them. They are then made
 * only for the rows that come out, and cannot fail on the others, as users expect. */

#include "passes/passes.h"
#include "passes/plan/columns.h"

static Plan *lift_computations(Query *query, Plan *limit)
{
    rewrite_inputs(query, limit, lift_computations);
    if (limit->kind != PLAN_LIMIT)
        return limit;
    Plan *sort = limit->input->kind == PLAN_SORT ? limit->input : NULL;
    Plan **below = sort ? &sort->input : &limit->input, *compute = *below;
    if (compute->kind != PLAN_COMPUTE)
        return limit;

    ColumnSet keys = {.arena = query->arena};
    if (sort)
        FOR_EACH (key, sort->expressions)
            add_reads(&keys, key);
    Plan *early = plan_create(query, PLAN_COMPUTE, compute->input),
         *late = plan_create(query, PLAN_COMPUTE, limit);
    FOR_EACH (column, compute->columns) {
        Plan *home = set_contains(&keys, column) ? early : late;
        PUSH(query->arena, home->columns, column);
        PUSH(query->arena, home->expressions, compute->expressions.items[column_index]);
    }
    *below = early->columns.count > 0 ? early : compute->input;
    return late->columns.count > 0 ? late : limit;
}

void compute_after_limits(Query *query)
{
    rewrite_plans(query, lift_computations);
}
