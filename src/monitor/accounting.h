/* Jobs that have ended, as the `jobs` operation counts them: from the scheduler's accounting, or from a
 * store. */
#pragma once

#include "monitor/lookup.h"
#include "ops/remote.h"

/* Each appends the last attempt of the job, or of each task, that has the query's id. */
bool accounting_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error);

/* With no store it asks the server. The search may have no adapter. Of several clusters with that id,
 * `cluster` counts, else the latest. */
bool accounting_from_store(const struct search *search, store_t *store, const struct remote *server,
                           const char *cluster, GPtrArray *jobs, GError **error);
