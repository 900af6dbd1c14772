/*
 * Stored job series. Those that are still open are kept together in one row for their node, so that a node's
 * samples of one moment are one read and one write, however many jobs it has. A series also has a row of its
 * own, to which its buckets move whenever there are 16 of them, and when it is closed.
 */
#pragma once

#include "db/database.h"
#include "model/job_series.h"
#include "model/run.h"

struct sampled_node {
    const char *cluster, *host;
    int64_t last_ms, watched_since_ms; /* UNKNOWN before its first sample */
    GPtrArray *open;                   /* its job series, each with only the buckets that its own row lacks */
};

/* Fills in all of the node but its names. The caller frees `open`. */
void stored_series_read_node(store_t *store, struct sampled_node *node);

/* Saves the node. `closed` are the series that have left `open`. Runs that have ended get their GPU use. */
void stored_series_write_node(store_t *store, const struct sampled_node *node, const GPtrArray *closed);

/* Gives a series its own row. Call it for one that is new among its node's, once it has a sample. */
void stored_series_open(store_t *store, job_series_t *series);

/* Returns the last series of the same job, owner and node, without buckets, or NULL. The caller frees it. */
job_series_t *stored_series_last_like(store_t *store, const job_series_t *like);

/* Visits each open series of the nodes that were sampled since then. It is lent for the call. */
void stored_series_read_open(store_t *store, int64_t since_ms,
                             void (*visit)(const job_series_t *series, void *data), void *data);

/*
 * Returns a series for each node that the run was sampled on, in an array that the caller frees. A run with
 * no cluster is taken to be on that of the last sample.
 */
GPtrArray *stored_series_of_run(store_t *store, const struct run *run);

/* Sets the GPU use of a run that is about to be saved, from its series. Returns true if the run changed. */
bool stored_series_set_gpu_use(store_t *store, struct run *run);

/* Gives a cluster's series to another name. Call it before the runs are renamed. */
void stored_series_rename_cluster(store_t *store, const char *old_name, const char *new_name);

/*
 * The rest is for archives. Runs keep their GPU use when their series are deleted, and get the same again
 * when those are put back.
 */

/* Hears of one series, as bytes that need nothing else and are lent for the call. `ended` is in seconds. */
typedef void (*packed_series_fn)(const char *bytes, size_t length, int64_t ended, void *data);

/* Visits the closed series that ended before then, the earliest first. */
void stored_series_list_ended(store_t *store, int64_t before, packed_series_fn visit, void *data);

/*
 * Deletes just what the same transaction would list, and returns how many. It then closes what nodes that
 * have been silent since before then have left open, for the next time.
 */
int64_t stored_series_delete_ended(store_t *store, int64_t before);

/*
 * Stores such bytes again, and sets `is_new` unless the store had that series. It fails with ERROR_INPUT if
 * they are not a series, and with ERROR_FORBIDDEN if `cluster` is given and is not that of the series.
 */
bool stored_series_put_back(store_t *store, const char *bytes, size_t length, const char *cluster,
                            bool *is_new, GError **error);
