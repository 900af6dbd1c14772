/* One pass of `sync`, and its steps. A whole pass runs the scheduler's commands, so it is no operation. */
#pragma once

#include "api/operation.h"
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

    table_t *actions; /* where the scheduler is on another machine: what to have done there */

    /* The pass sets these. */
    struct sync_counts counts;
    struct bookmark bookmark;
    int64_t last_synced;
};

/* The counts by name, up to an empty one. */
extern const struct sync_count {
    const char *name;
    size_t offset;
    enum { SAID_IF_ANY, SAID_ALWAYS, SAID_NEVER } said;
} sync_count_list[];

static inline int64_t *sync_count_of(struct sync *sync, const struct sync_count *count)
{
    return (int64_t *)((char *)&sync->counts + count->offset);
}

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

/* Sets the bookmark and `last_synced`. */
bool sync_find_bookmark(struct sync *sync, GError **error);

/* Stores and frees the batch, and then saves the bookmark. `data` is the sync. */
bool sync_store_history(batch_t *delivered, void *data, GError **error);

/* An array of struct capacity, from the scheduler. It is empty after a complaint. */
GArray *sync_read_capacities(struct sync *sync);
bool sync_store_capacities(const struct sync *sync, const GArray *capacities, GError **error);

/* These do it in the scheduler, and count or complain. With no reason the job is released. */
bool sync_set_hold(struct sync *sync, const struct queued *job, const char *reason);
void sync_look_up(struct sync *sync, const GArray *missing);

/* Frees the batch. */
bool sync_import(struct sync *sync, batch_t *batch, GError **error);

/* Gives stored running runs the times that their ends in this batch have, so that the two match. */
bool sync_align(const struct sync *sync, const batch_t *batch, GError **error);

/* Makes the stored unfinished runs those of the snapshot, and reports the lost. */
bool sync_store_queue(struct sync *sync, snapshot_t *snapshot, GError **error);

/* Holds the waiting jobs that lack funds, and releases those of them that have funds again. */
bool sync_enforce(struct sync *sync, const snapshot_t *snapshot, GError **error);
