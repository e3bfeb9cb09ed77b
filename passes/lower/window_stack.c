/* Windows that stand on one another, as the different OVER clauses of a select list do.
 *
 * Each sorts its rows, and usually carries all columns along, the results of those below it too.
 * That is quadratic in a tall stack. There a row carries just two numbers: its place in the
 * stack's input, where each window reads what it needs, and its place among the results of the
 * window below. At the top, following the second down the stack collects the results. */

#include "passes/lower/operators.h"
#include "passes/plan/columns.h"

enum { TALLEST_CARRYING_STACK = 6 };

typedef struct {
    Plan *plan;
    Relation results;
} Storey;

typedef LIST(Storey) Stack; /* from the top down */

/* It ends above a window whose results another reads, or whose rows are sifted. */
static Stack find_stack(Arena *arena, Plan *plan)
{
    Stack stack = {0};
    ColumnSet read = {.arena = arena};
    for (bool joins = true; joins;) {
        PUSH(arena, stack, (Storey){.plan = plan});
        FOR_EACH (expression, plan->expressions)
            add_reads(&read, expression);
        plan = plan->input;
        joins = plan->kind == PLAN_WINDOW && plan->sieves.count == 0;
        FOR_EACH (column, plan->columns)
            joins = joins && !set_contains(&read, column);
    }
    return stack;
}

static void bind_some(Lowering *lowering, const Relation *relation, Value *row, ColumnSet wanted)
{
    FOR_EACH (stored, relation->columns)
        if (set_contains(&wanted, stored.column))
            bind_column(lowering, stored.column, load_column(lowering->builder, &stored, row));
}

static Value *load_place(Lowering *lowering, const Relation *results, const Column *place,
                         Value *row)
{
    size_t index = 0;
    while (AT(results->columns, index).column != place)
        index++;
    return emit_load(lowering->builder, results->columns.items[index].value, row);
}

/* `below` is null for the lowest window. */
static Relation lower_storey(Lowering *lowering, Plan *plan, const Relation *input,
                             const Relation *below)
{
    begin_pipeline(lowering, (below ? below : input)->state);
    Value *row = lowering->builder->pipeline->row, *valid = emit_true(lowering->builder);
    Value *origin = below ? load_place(lowering, below, lowering->input_place, row) : row;
    bind_column(lowering, lowering->input_place, (Operand){origin, valid, NULL});
    bind_column(lowering, lowering->lower_place, (Operand){row, valid, NULL});
    ColumnSet read = {.arena = lowering->arena};
    FOR_EACH (expression, plan->expressions)
        add_reads(&read, expression);
    bind_some(lowering, input, origin, read);
    return lower_window(lowering, plan);
}

static Relation collect_results(Lowering *lowering, Stack stack, const Relation *input)
{
    const Storey *top = &stack.items[0];
    begin_pipeline(lowering, top->results.state);
    Value *row = lowering->builder->pipeline->row;
    bind_row(lowering, input, load_place(lowering, &top->results, lowering->input_place, row));
    FOR_EACH (storey, stack) {
        bind_some(lowering, &storey.results, row, set_of(lowering->arena, storey.plan->columns));
        row = load_place(lowering, &storey.results, lowering->lower_place, row);
    }
    return end_in_buffer(lowering, "windowed", top->plan);
}

Relation lower_windows(Lowering *lowering, Plan *top)
{
    Stack stack = find_stack(lowering->arena, top);
    if (stack.count <= TALLEST_CARRYING_STACK) {
        Relation input = lower_plan(lowering, top->input);
        begin_scan(lowering, &input);
        return lower_window(lowering, top);
    }
    Relation input = lower_plan(lowering, LAST(stack).plan->input);
    const Relation *below = NULL;
    for (size_t index = stack.count; index > 0; index--) {
        Storey *storey = &stack.items[index - 1];
        storey->results = lower_storey(lowering, storey->plan, &input, below);
        below = &storey->results;
    }
    return collect_results(lowering, stack, &input);
}
