/* A job's past as the nodes' agents sampled it, for the views of `corehour job`. */
#pragma once

#include "client/remote.h"
#include "watch/timeline.h"

/* The route of a sample that an agent took. */
#define AGENT_ROUTE "agent"

/* A track for each node. NULL if there are none, or the store or server does not tell. */
GPtrArray *agent_series_fetch(const struct remote *records, const struct job *job, const char *cluster);

/* Takes over the job. One that probes can follow goes on from its past; any other is a replay of it. */
timeline_t *past_history(struct job *job, const GPtrArray *series_list);
