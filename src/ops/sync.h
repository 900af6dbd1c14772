/* One pass of `sync`. It runs the scheduler's commands, so it is in no table that a server could call. */
#pragma once

#include "ops/operation.h"
#include "schedulers/history.h"

struct sync_counts {
    int64_t new, updated, skipped; /* of the scheduler's records */
    int64_t running, waiting, lost;
    int64_t held, released;
    int64_t troubles; /* things that could not be done, and did not stop the pass */
};

struct sync {
    store_t *store;
    const config_t *config;
    const struct history_source *source;
    struct history_request history; /* its options and log */
    int64_t since;                  /* UNKNOWN to go on from the last pass */
    bool rereads, is_forced;

    void (*complain)(const char *message, void *data);
    void (*progress)(double fraction, size_t records, void *data);
    void *data;
    GHashTable *said_lost; /* the ids of lost runs that have been named */

    /* The pass sets these. */
    struct sync_counts counts;
    struct bookmark bookmark;
    int64_t last_synced;
};

/* Each step commits by itself, in an order that lets the next pass mend a kill at any point. */
bool sync_pass(struct sync *sync, GError **error);

/* The rest is for the steps of a pass. */

static inline const char *sync_cluster(const struct sync *sync)
{
    return sync->history.options.cluster;
}

void sync_say(const struct sync *sync, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Runs an operation on the cluster. */
bool sync_call(const struct sync *sync, const char *operation, const struct feed *feed, table_t *result,
               GError **error);

/* Frees the batch. */
bool sync_import(struct sync *sync, batch_t *batch, GError **error);

/* Gives stored running runs the times that their ends in this batch have, so that the two match. */
bool sync_align(const struct sync *sync, const batch_t *batch, GError **error);

/* Makes the stored unfinished runs those of the snapshot, and reports the lost. */
bool sync_store_queue(struct sync *sync, snapshot_t *snapshot, GError **error);

/* Holds the waiting jobs that lack funds, and releases those of them that have funds again. */
bool sync_enforce(struct sync *sync, const snapshot_t *snapshot, GError **error);
