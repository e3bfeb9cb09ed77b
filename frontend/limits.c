/* Refuses statements whose plans would be too deep to recurse over, or too large
 * to build. The parser bounds what is written; views, CTEs and aliases can stack
 * up far more than that. */

#include "frontend/binder.h"

#include <assert.h>
#include <pthread.h>

enum { REPETITION_LIMIT = 1000000, COLUMN_LIMIT = 10000, PLAN_DEPTH_LIMIT = 2000 };

/* What a table and each of its columns take to bind, in nodes of an expression. */
enum { TABLE_WEIGHT = 50, COLUMN_WEIGHT = 2 };

/* Asking for the stack's bounds can be slow, and any thread has room for a shallow query. */
enum { SHALLOW_LEVELS = 32, STACK_BYTES_PER_LEVEL = 3 << 10 };

/* Huge on a stack that the thread does not know of, such as a coroutine's. */
static size_t stack_left(void)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &(size_t){0});
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
}

/* The limits suit the usual stack of 8 MB. A thread may have been given less. */
static void check_stack(Arena *arena, int levels, Span span)
{
    if (levels >= SHALLOW_LEVELS && stack_left() < (size_t)levels * STACK_BYTES_PER_LEVEL)
        fail(arena, ERROR_UNSUPPORTED, span, "the query is too deep for this thread's stack");
}

static void count_nodes(Binder *binder, size_t count, Span span)
{
    binder->repeated_nodes += count;
    if (binder->repeated_nodes > REPETITION_LIMIT)
        fail(binder->arena, ERROR_UNSUPPORTED, span,
             "expanding views, aliases and repeated operands adds more than %d nodes",
             REPETITION_LIMIT);
}

void enter_level(Binder *binder, Span span)
{
    /* The parser does not count a tree's leaves. */
    if (binder->depth++ > NESTING_LIMIT)
        fail_for_nesting(binder->arena, span);
    if (binder->depth > binder->checked_depth + SHALLOW_LEVELS) {
        binder->checked_depth = binder->depth;
        check_stack(binder->arena, binder->depth, span);
    }
    if (binder->open_expansions > 0)
        count_nodes(binder, 1, span);
}

void leave_level(Binder *binder)
{
    binder->depth--;
}

void count_repetition(Binder *binder, const Expression *expression, Span span)
{
    count_nodes(binder, 1, span);
    FOR_EACH (argument, expression->arguments)
        count_repetition(binder, argument, span);
}

void count_table(Binder *binder, const Relation *table, Span span)
{
    if (binder->open_expansions > 0)
        count_nodes(binder, TABLE_WEIGHT + COLUMN_WEIGHT * table->fields.count, span);
}

void check_column_count(Arena *arena, size_t count, Span span)
{
    if (count > COLUMN_LIMIT)
        fail(arena, ERROR_UNSUPPORTED, span, "more than %d columns are not supported",
             COLUMN_LIMIT);
}

typedef struct {
    const Query *query;
    LIST(int) shared_heights; /* of the shared plans measured so far, in the query's order */
    Span span;
} Measure;

/* The operators on the longest path down from `plan`, which has `depth` above it. */
static int plan_height(const Measure *measure, const Plan *plan, int depth)
{
    if (!plan)
        return 0;
    int below = 0;
    if (plan->kind == PLAN_SHARED) {
        assert(measure->shared_heights.count > 0);
        size_t index = measure->shared_heights.count - 1;
        while (measure->query->shared.items[index] != plan->shared)
            index--;
        below = measure->shared_heights.items[index];
    }
    if (depth + below >= PLAN_DEPTH_LIMIT)
        fail(measure->query->arena, ERROR_UNSUPPORTED, measure->span,
             "the plan is more than %d operators deep", PLAN_DEPTH_LIMIT);

    int left = plan_height(measure, plan->input, depth + 1);
    int right = plan_height(measure, plan->right, depth + 1);
    return 1 + MAX(below, MAX(left, right));
}

void check_plan_depth(const Query *query, Span span)
{
    Measure measure = {.query = query, .span = span};
    FOR_EACH (shared, query->shared)
        PUSH(query->arena, measure.shared_heights, plan_height(&measure, shared->plan, 0));
    check_stack(query->arena, plan_height(&measure, query->plan, 0), span);
}
