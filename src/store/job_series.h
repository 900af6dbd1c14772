/*
 * Job histories, as tracks. Those that are still open are kept together in one row for their node, so that
 * a node's samples of one moment are one read and one write however many jobs it has. A track's own row
 * catches up now and then, and when it is closed.
 */
#pragma once

#include "model/job_series.h"
#include "model/run.h"
#include "store/store.h"

struct sampled_node {
    const char *cluster, *host;
    int64_t last_ms, watched_since_ms; /* unknown before its first sample */
    GPtrArray *open;                   /* its tracks, each with only the stretches that its own row lacks */
};

/* Fills in all but the names. The caller frees `open`. */
void stored_series_read_node(store_t *store, struct sampled_node *node);

/* `closed` are the tracks that have left `open`. Runs that have ended get their GPU use. */
void stored_series_write_node(store_t *store, const struct sampled_node *node, const GPtrArray *closed);

/* For one that is new among its node's open tracks, once it has a sample. */
void stored_series_open(store_t *store, job_series_t *series);

/* The last track of the same job, owner and node, without its stretches. NULL if there is none. */
job_series_t *stored_series_last_like(store_t *store, const job_series_t *like);

/* Visits each open track of the nodes that were sampled since then. It is lent for the call. */
void stored_series_read_open(store_t *store, int64_t since_ms,
                             void (*visit)(const job_series_t *series, void *data), void *data);

/* A track for each node that the run was sampled on. A run with no cluster is on that of the last sample. */
GPtrArray *stored_series_of_run(store_t *store, const struct run *run);

/* For a run that is about to be saved. True if it changed. */
bool stored_series_set_gpu_use(store_t *store, struct run *run);

/* Before the runs are renamed. */
void stored_series_rename_cluster(store_t *store, const char *old_name, const char *new_name);

/*
 * For archives. A history is one job's time on one node, as bytes that need nothing else; `ended` is an
 * instant. Runs keep their GPU use when histories are deleted, and get the same again when they are put back.
 */
typedef void (*history_visit_fn)(const char *bytes, size_t length, int64_t ended, void *data);

void stored_series_list_ended(store_t *store, int64_t before, history_visit_fn visit, void *data);

/*
 * Deletes just what the same transaction would list, and returns how many. It then closes what nodes that
 * have been silent since before then have left open, for the next time.
 */
int64_t stored_series_delete_ended(store_t *store, int64_t before);

/*
 * One that the store has already changes nothing. It fails with ERROR_INPUT if the bytes are not a history,
 * and with ERROR_FORBIDDEN if `cluster` is given and is not the history's.
 */
bool stored_series_put_back(store_t *store, const char *bytes, size_t length, const char *cluster,
                            bool *is_new, GError **error);
