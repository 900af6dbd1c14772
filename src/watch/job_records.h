/*
 * Finds jobs in accounting records, the scheduler's or a store's, and counts them as the `jobs` operation
 * does.
 */
#pragma once

#include "client/endpoint.h"
#include "watch/search.h"

/*
 * Appends to `jobs` the last attempt of the ended job, or of each ended task, that has the query's id. The
 * scheduler must have read_job_records().
 */
MUST_CHECK bool job_records_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error);

/*
 * Appends the same from a store or server, where unfinished jobs count too. The search need have no
 * scheduler. If several clusters have that id, it takes `cluster`, or with NULL the one that had it last.
 */
bool job_records_from_store(const struct search *search, const struct endpoint *records, const char *cluster,
                            GPtrArray *jobs, GError **error);

/*
 * Adds what the records know of the GPUs of one job, or of an array's tasks. `cluster` and `scheduler` may be
 * NULL. Returns the cluster that the records have them on, which lasts as long as the process, or NULL.
 */
const char *job_records_add_gpus(const struct endpoint *records, const struct scheduler *scheduler,
                                 const char *cluster, GPtrArray *jobs);

/*
 * Returns an id as the store writes it: 12_3 for 12.3 or 12[3].server, and 12 for 12[] or a range of tasks.
 * Returns NULL if it is no id. `scheduler` may be NULL. The caller frees the result.
 */
char *job_records_stored_id(const char *id, const struct scheduler *scheduler);
