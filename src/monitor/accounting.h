/* Jobs that have ended, as the `jobs` operation counts them: from the scheduler's accounting, or from a
 * store. */
#pragma once

#include "monitor/lookup.h"
#include "store/store.h"

/* Each appends the last attempt of the job, or of each task, that has the query's id. */
bool accounting_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error);

/* The search may have no adapter. Of several clusters with that id, `cluster` counts, else the latest. */
bool accounting_from_store(const struct search *search, store_t *store, const char *cluster, GPtrArray *jobs,
                           GError **error);
