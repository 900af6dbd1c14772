/*
 * `sync --verify` compares the stored runs of a cluster with what its scheduler's history says, and changes
 * nothing. This is the scheduler's half, which sends its runs by the time of their ends.
 */
#pragma once

#include "features/sync/sync.h"
#include "features/sync/verify_compare.h"

/*
 * Fills `differences` with a row for each figure that differs among the runs that ended in the window, and
 * adds to the counts in `verdict`.
 */
MUST_CHECK bool verify_cluster(struct sync *sync, struct span window, table_t *differences,
                               struct verdict *verdict, GError **error);
