/*
 * The times for which a cluster's runs have come from a source that users cannot forge: `sync`, or a safe
 * export. A run of such a time that only a forgeable export has is not believed.
 */
#pragma once

#include "model/run.h"
#include "store/runs.h"

typedef struct safe_times safe_times_t;

/* Returns an empty set of times for this store. Free it with safe_times_free(). */
safe_times_t *safe_times_new(store_t *store);
void safe_times_free(safe_times_t *times);

/* Forgets what has been noted and read, since another log begins. */
void safe_times_begin_load(safe_times_t *times);

/* Takes note of a record of the current log. Only ended Slurm runs that cannot be forged count. */
void safe_times_note(safe_times_t *times, const struct run *record);

/* Stores the times that the current log has covered so far. They go when its load is taken back. */
void safe_times_save(safe_times_t *times, int64_t load);

/* Visits the stored runs of the current log's times that only a forgeable log has given. */
void safe_times_read_unconfirmed(safe_times_t *times, run_visit_fn visit, void *data);

enum safe_source { SAFE_SOURCE_NONE, SAFE_SOURCE_EXPORT, SAFE_SOURCE_SYNC };

/* Returns the source that has given all of the cluster's runs for a time that this run touches. */
enum safe_source safe_times_source(safe_times_t *times, const struct run *run);
