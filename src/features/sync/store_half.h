/* What the operations of the store's half of `sync` have in common. */
#pragma once

#include "features/import/importer.h"
#include "schedulers/scheduler.h"

/* "cluster", "scheduler" and "force", which the scheduler's half gives to each of them. */
extern const struct parameter sync_parameters[];

/* The cluster that a request is about. */
struct synced_cluster {
    store_t *store;
    const char *name;
    const struct scheduler *scheduler;
};

/* Returns the scheduler that the parameter "scheduler" names. Fails if there is none with this ability. */
const struct scheduler *scheduler_of_request(const struct request *request, enum scheduler_ability ability,
                                             GError **error);

/* Fills in `cluster` from the request, from which it borrows. Fails if its scheduler cannot be synced. */
MUST_CHECK bool synced_cluster_find(const struct request *request, struct synced_cluster *cluster,
                                    GError **error);

/*
 * Unpacks the batch in the parameter "runs", outside any transaction. Returns NULL if it is damaged, or has
 * records of another cluster than a token's. The caller frees the batch.
 */
batch_t *batch_of_request(const struct request *request, GError **error);

/*
 * Unpacks the queue in the parameter "runs", and appends its capacities to the array unless that is NULL.
 * Returns NULL if it is damaged. The caller frees the snapshot.
 */
snapshot_t *queue_of_request(const struct request *request, GArray *capacities, GError **error);

/*
 * Adds the batch to the standing import of the request's cluster, and frees it. Complaints become notes of
 * `reply`. A batch that is refused is no failure, but counts in `logs_failed`.
 */
MUST_CHECK bool sync_import(const struct request *request, batch_t *batch, table_t *reply,
                            struct import_counts *counts, GError **error);
