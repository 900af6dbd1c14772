/* Measures every job on a node for its agent, with a probe for each and one reading of the GPUs for all. */
#pragma once

#include "model/sample.h"
#include "probe/node_processes.h"

typedef struct node_jobs node_jobs_t;

/* Returns an empty set of jobs. `node` must outlive it; free it with node_jobs_free(). */
node_jobs_t *node_jobs_new(const struct node_processes *node);
void node_jobs_free(node_jobs_t *jobs);

/*
 * Receives one job's sample. The arguments last only for the call. The uid is UNKNOWN while the job has only
 * root's processes here.
 */
typedef void (*job_sample_fn)(const char *scheduler, const char *job_id, int64_t uid,
                              const struct sample *sample, void *data);

/* Samples up to `max_jobs` jobs, and calls `visit` for each. Call it once after each update of the node. */
void node_jobs_sample(node_jobs_t *jobs, size_t max_jobs, job_sample_fn visit, void *data);
