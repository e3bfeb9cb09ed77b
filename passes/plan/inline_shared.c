/* Puts a shared plan that has one reader in that reader's place, so that
 * filters reach into it and its rows need not be stored. */

#include "passes/passes.h"
#include "passes/plan/columns.h"

static Plan *inline_in(Query *query, Plan *plan)
{
    rewrite_inputs(query, plan, inline_in);
    if (plan->kind == PLAN_SHARED && plan->shared->readers == 1) {
        plan->kind = PLAN_COMPUTE;
        plan->input = plan->shared->plan;
        plan->shared = NULL;
        /* It may have offered the shared plan's very columns. */
        ColumnSet own = {.arena = query->arena};
        FOR_EACH (expression, plan->expressions)
            add_reads(&own, expression);
        drop_definitions(plan, &own);
    }
    return plan;
}

void inline_shared_plans(Query *query)
{
    collect_shared_plans(query);
    rewrite_plans(query, inline_in);
}
