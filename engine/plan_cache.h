/* The plans of a connection's latest queries, so that a repeat starts at once.
 *
 * A plan rests on facts about the tables, on the settings, and on its parameters' values,
 * which the planner reads as it does literals. So it serves only the same text with the
 * same values, and only until anything in the connection changes. */
#pragma once

#include "engine/query.h"
#include "frontend/frontend.h"
#include "include/tqp.h"
#include "support/cache.h"

enum { KEPT_PLAN_LIMIT = 64, KEPT_PLAN_BYTE_LIMIT = 16 * 1000 * 1000 };

typedef struct {
    CacheKey script;
    uint64_t changes; /* that the connection has seen */
} PlanKey;

typedef struct {
    PlanKey key;
    const Statement *statement;
    const PlannedQuery *planned;
} KeptPlan;

typedef struct {
    KeptPlan plan;
    Arena arena;
} PlanEntry;

/* A zeroed cache is empty. */
typedef struct {
    PlanEntry entries[KEPT_PLAN_LIMIT]; /* the most recently used first */
    size_t count, bytes;
} PlanCache;

PlanKey plan_key(Arena *arena, const tqp_script *script, uint64_t changes);

/* A plan that was not kept has only its key. One that was lasts until the next call. */
KeptPlan plan_cache_find(PlanCache *cache, PlanKey key);
/* Takes the arena that the plan lies in. */
void plan_cache_keep(PlanCache *cache, KeptPlan plan, Arena arena);
void plan_cache_clear(PlanCache *cache);
