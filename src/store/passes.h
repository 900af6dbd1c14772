/* How the last passes of `sync` and `share apply` went on each cluster, for `doctor`. */
#pragma once

#include "db/database.h"

struct pass {
    const char *cluster;
    const char *task;           /* "sync", "share apply" or "project apply" */
    const char *account, *host; /* who made the last pass, and where */
    int64_t every;              /* the seconds between passes; UNKNOWN for a single one */
    int64_t succeeded, failed;  /* UNKNOWN for never; the last pass failed unless `succeeded` is later */
    const char *error;          /* of the last pass that failed */
};

/*
 * Notes a pass that has ended now, and has failed if it has an error. Its two times are not read. A failure
 * with no cluster counts for those whose last pass was made on the same host.
 */
void passes_note(store_t *store, const struct pass *pass, int64_t now);

/* Forgets a task that the cluster no longer uses. */
void passes_forget(store_t *store, const char *cluster, const char *task);

/* Visits the passes of one cluster, or with NULL of all, in order. Each is only lent. */
void passes_read(store_t *store, const char *cluster, void (*visit)(const struct pass *pass, void *data),
                 void *data);
