/*
 * Looks up Slurm's jobs. squeue describes a job, scontrol tells what it holds on each node, and srun reaches
 * those.
 */
#pragma once

#include "schedulers/scheduler.h"

#define SLURM_NAME "slurm"

/* Returns true if Slurm's commands work on this machine. */
bool slurm_is_here(void);

/* Appends a struct job for each match that is still in the queue. */
MUST_CHECK bool slurm_describe(const struct query *query, GPtrArray *jobs, GError **error);

/* Gives the sink sacct's records of one job or array. There are none where accounting is off. */
MUST_CHECK bool slurm_read_job_records(const char *id, const struct read_options *options,
                                       const struct sink *sink, GError **error);

/* Fills in a running job's CPU time and memory from sstat and sacct. What they cannot tell stays unknown. */
void slurm_add_usage(struct job *job);

/* Appends the words of an srun that starts a command once on each allocation. The array takes them over. */
void slurm_step_command(const struct job *job, const GPtrArray *allocations, GPtrArray *argv);
