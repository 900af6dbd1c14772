/* The operation "job-gpus", which tells what `jobs` does not of a job's GPUs, and the reading of its rows. */
#pragma once

#include "api/operation.h"

/* Returns the parameters that ask about a job or an array. `clusters` may be NULL. The caller frees them. */
params_t *job_gpus_question(const char *id, const char *clusters);

/*
 * Gives each job of the list its GPU types, QOS, other resources, need and idleness, from the row of the same
 * attempt. `task_mark` is how the jobs' ids are written. What agents sampled replaces what a job has, and
 * other figures only fill gaps. Returns the cluster of those rows, which it borrows from them, or NULL if no
 * row fits.
 */
const char *job_gpus_take(const table_t *rows, char task_mark, GPtrArray *jobs);
