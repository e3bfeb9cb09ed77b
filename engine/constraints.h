/* Checks the rows that wait to join a table. These functions fail through the job's arena. */
#pragma once

#include "engine/job.h"

/* Fails, showing a row, unless the entry's keys and CHECKs would hold with the rows of `added`. */
void check_constraints(Job *job, const CatalogEntry *entry, Table *added);

/* SELECT * FROM a table in memory. */
Query *select_all(Job *job, Table *table);
