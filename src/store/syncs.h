/* What `sync` remembers of each cluster between passes. */
#pragma once

#include "model/bookmark.h"
#include "store/runs.h"

/* The label of a cluster's standing import. */
char *syncs_label(const char *cluster);

/*
 * False, leaving both alone, if there is none or its import has been taken back. `synced` is when the queue
 * was last stored.
 */
bool syncs_find(store_t *store, const char *cluster, struct bookmark *bookmark, int64_t *synced);

/* NULL if it has never been synced. */
char *syncs_scheduler(store_t *store, const char *cluster);

void syncs_save(store_t *store, const char *cluster, const char *scheduler, const struct bookmark *bookmark);
void syncs_note_queue(store_t *store, const char *cluster, int64_t synced);

/* The jobs that sync has held in a scheduler that cannot say so itself. */
bool syncs_has_held(store_t *store, const char *cluster, const char *handle, int64_t submit);
void syncs_note_hold(store_t *store, const char *cluster, const char *handle, int64_t submit, int64_t seen);
void syncs_forget_hold(store_t *store, const char *cluster, const char *handle);
void syncs_forget_holds_unseen_since(store_t *store, const char *cluster, int64_t since);

/* Visits the cluster's runs that have not ended. */
void syncs_read_unfinished(store_t *store, const char *cluster, run_visit_fn visit, void *data);

/* Removes such a run for good, and its hold. Only its id, load, profile and run are used. */
void syncs_remove_run(store_t *store, const struct stored_run *stored);
