/* The general half of unnesting: computing a correlated subquery for all of its
 * outer values at once. */
#pragma once

#include "passes/plan/columns.h"

/* The distinct values of some outer columns. */
typedef struct Domain Domain;

/* `reader` reads the shared plan that offers the `outer` columns. */
Domain *domain_create(Query *query, const Plan *reader, ColumnList outer);

/* Returns a plan that reads no outer column. For each row of the domain it has
 * the rows that `plan` has given those values, with the values beside them, in
 * the columns that `inner` is given. It may contain dependent joins of its own. */
Plan *push_domain(Query *query, Plan *plan, const Domain *domain, Substitution *inner);

/* Conditions that two such sets of columns agree. Null stands for the outer columns. */
ExpressionList match_domains(Query *query, const Substitution *left, const Substitution *right);

/* Returns an operator over `join`, an outer join that pads `aggregate` with
 * NULLs, in which the aggregate's counts are 0 instead. */
Plan *count_missing_groups(Query *query, Plan *join, Plan *aggregate);
