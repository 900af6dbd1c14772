/* Measures every job that a survey has found, with one probe for each and one reading of the GPUs for all. */
#pragma once

#include "model/sample.h"
#include "probe/node_processes.h"

typedef struct node_jobs node_jobs_t;

/* The survey must outlive it. */
node_jobs_t *node_jobs_new(const struct node_processes *survey);
void node_jobs_free(node_jobs_t *jobs);

/* All is lent for the call. The uid is UNKNOWN while the job has only root's processes here. */
typedef void (*job_sample_fn)(const char *scheduler, const char *job_id, int64_t uid,
                              const struct sample *sample, void *data);

/* Once after each update of the survey. It visits at most `most` jobs. */
void node_jobs_sample(node_jobs_t *jobs, size_t most, job_sample_fn visit, void *data);
