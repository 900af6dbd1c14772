/* Decides which job series are a run's, and what they say of it. The answer depends on no other run. */
#pragma once

#include "model/job_series.h"
#include "model/run.h"

/* The job and task under which its nodes know a run. The job is unknown if its log does not say. */
struct node_id {
    int64_t job, task;
    int64_t other_task; /* Grid Engine may call a job that is no array task 1; otherwise the same as `task` */
};

/* Returns the id under which the run's nodes know it. */
struct node_id node_id_of(const struct run *run);

/* Returns true if their owners agree. Anybody can put a job's id into the environment of a process. */
bool job_series_has_owner_of(const job_series_t *series, const struct run *run);

/*
 * Returns a new series for each of the run's nodes, of all that was sampled there while the run lasted. The
 * caller frees the list. The series given must have the run's node id and cluster, and be in order of host,
 * owner and time. They may be clipped.
 */
GPtrArray *job_series_list_of_run(const GPtrArray *series_list, const struct run *run);

/*
 * Sets an ended run's GPU use from such a list, unless the figure that it has rests on more samples. Returns
 * true if the run has changed.
 */
bool job_series_list_set_gpu_use(const GPtrArray *by_node, struct run *run);
