/* What `share apply` has written to a scheduler, so that it writes nothing twice and can undo it all. */
#pragma once

#include "base/quantity.h"
#include "db/database.h"

struct priority_override {
    const char *handle; /* the job's id, as the scheduler's commands take it */
    int64_t job;
    int64_t level;  /* the value that was written; UNKNOWN while it is being written */
    int64_t former; /* the value that the job had before */
    bool is_first;  /* in the order */
};

/* Returns the cluster's overrides by handle. The caller frees the table, which owns all that is in it. */
GHashTable *priority_overrides_read(store_t *store, const char *cluster);

/* Adds or replaces an override. */
void priority_overrides_save(store_t *store, const char *cluster, const struct priority_override *override);

/* Removes the override of one job. */
void priority_overrides_remove(store_t *store, const char *cluster, const char *handle);

/* Returns true if there are any, or any shares or synced queue to make them from. */
bool priority_overrides_are_in_use(store_t *store);
