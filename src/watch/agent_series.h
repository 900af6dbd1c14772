/* Fetches the job series that the nodes' agents sampled of a job, and starts its timeline from them. */
#pragma once

#include "client/endpoint.h"
#include "watch/timeline.h"

/* The route of a sample that an agent took. */
#define AGENT_ROUTE "agent"

/*
 * Returns the job's series, one for each node, or NULL if there are none or the store or server does not
 * tell. `cluster` may be NULL, and counts only if the job names none. The caller frees the array.
 */
GPtrArray *agent_series_fetch(const struct endpoint *records, const struct job *job, const char *cluster);

/*
 * Returns a timeline that takes over the job and begins with its series. Probes can add to it if they can
 * reach the job, and otherwise it is a replay. The caller frees it.
 */
timeline_t *agent_series_timeline(struct job *job, const GPtrArray *series_list);
