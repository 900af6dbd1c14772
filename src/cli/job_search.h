/* Finds the jobs that `corehour job` is asked about, from the scheduler or else the store. */
#pragma once

#include "cli/command.h"
#include "watch/job_session.h"

/* Where past jobs are looked up: the server or the store. Neither need be there. */
struct records {
    struct endpoint remote; /* without `ask` if there is neither */
    const char *cluster;
};

/* Returns true if the command line has several ids, or a workflow. */
bool job_search_is_for_many(const struct invocation *call);

/*
 * Sets the session's search and its jobs, which the caller frees even on failure. It sets its cluster too,
 * where the records tell. Only a list of the user's jobs may be empty.
 */
MUST_CHECK bool job_search(const struct invocation *call, const struct records *records,
                           struct session *session, GError **error);
