/* Finds the jobs that the user means, by asking the scheduler. Each list is an array of struct job. */
#pragma once

#include "watch/search.h"

/* Fails with ERROR_USAGE unless the text could be a job's id and is safe in a scheduler's command. */
MUST_CHECK bool lookup_check_id(const char *id, GError **error);

/*
 * Returns the job or the tasks with the query's id, from the queue and the scheduler's accounting. The list
 * may be empty; the caller frees it. Fails with ERROR_INPUT if the queue has none and the accounting cannot
 * be read.
 */
GPtrArray *lookup_by_id(const struct search *search, GError **error);

/*
 * Returns what lookup_by_id() does, but fails with ERROR_INPUT for an unknown id, and refuses another user's
 * job. If the query has no id, it returns the job that this process runs in, else the user's only running
 * job, else all of the user's jobs, in which case it sets `is_list`. The caller frees the list.
 */
GPtrArray *lookup_jobs(const struct search *search, bool *is_list, GError **error);
