/* Which tracks are a run's, and what they say of it. The answer depends on no other run. */
#pragma once

#include "model/job_series.h"
#include "model/run.h"

/* The job and task under which its nodes know a run. The job is unknown if its log does not say. */
struct node_id {
    int64_t job, task;
    int64_t other_task; /* that some parts of the scheduler give it; else the same */
};

struct node_id node_id_of(const struct run *run);

/*
 * Of tracks with the run's node id and cluster, in order of host, owner and time: a new one for each node, of
 * all that was sampled there while the run lasted. Those given may be clipped.
 */
GPtrArray *job_series_list_of_run(const GPtrArray *series_list, const struct run *run);

/* Sets an ended run's GPU use from those, unless what it has rests on more samples. True if it changed. */
bool job_series_list_set_gpu_use(const GPtrArray *by_node, struct run *run);
