/*
 * Jobs that have ended, as the `jobs` operation counts them: from the scheduler's accounting, or from a
 * store.
 */
#pragma once

#include "client/remote.h"
#include "watch/search.h"

/* Each appends the last attempt of the job, or of each task, that has the query's id. */
bool job_records_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error);

/*
 * Running jobs count too. The search may have no adapter. Of several clusters with that id, `cluster` counts,
 * else the latest.
 */
bool job_records_from_store(const struct search *search, const struct remote *records, const char *cluster,
                            GPtrArray *jobs, GError **error);

/* 12.3, 12[3].server and 12[] become 12_3 and 12, as the store writes them. */
char *job_records_stored_id(const char *id, char task_mark);

/* Lets an open store be asked as a server is. */
struct remote job_records_in_store(store_t *store);
