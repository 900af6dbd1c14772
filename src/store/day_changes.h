/*
 * Writing the table `days`; only src/store/ uses this. A transaction sums its changes in memory, and adds
 * them to the stored lists when there are many, and before it commits.
 */
#pragma once

#include "db/database.h"
#include "model/run.h"

/* Adds a run to the sums if `sign` is 1, and takes it away if that is -1. */
void day_changes_count_run(store_t *store, const struct run *run, int64_t profile, int sign);

/* Writes the changes that wait. Call it before reading the table. */
void day_changes_write(store_t *store);

/* Returns true if LEVEL_KIND and LEVEL_QUEUE are left out. A throwaway store saves that work, until
 * day_changes_clear(). */
bool day_changes_skip_kinds(store_t *store);

/* Removes all sums, both those that are stored and those that wait. */
void day_changes_clear(store_t *store);
