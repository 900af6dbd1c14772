/* From what the user typed to the jobs that they mean. */
#pragma once

#include "watch/search.h"

bool lookup_check_id(const char *id, GError **error);

/* The job or the tasks with the query's id, from the queue and the scheduler's accounting. May be empty. */
GPtrArray *lookup_by_id(const struct search *search, GError **error);

/*
 * The same, but never empty, and only the user's own. With no id: the job that this runs in, else the user's
 * only running job, else all of theirs, in which case `is_list` is set. An unknown id is ERROR_INPUT.
 */
GPtrArray *lookup_jobs(const struct search *search, bool *is_list, GError **error);
