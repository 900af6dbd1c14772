/*
 * The lines with which a job's script asks for resources, in the words of its scheduler. Each line is NULL if
 * the scheduler has none such. The caller frees it.
 */
#pragma once

#include "base/config.h"
#include "model/job.h"

/* Gives each struct job the names by which the site's scripts ask for GPUs and their type. */
void script_name_resources(GPtrArray *jobs, const config_t *config);

char *line_for_nodes(const struct job *job, int64_t count);

/* It is for a job on one node. */
char *line_for_cores(const struct job *job, int64_t count);

/* It asks for so many GPUs on each node. The type and the partition may be NULL. */
char *line_for_gpus(const struct job *job, int64_t count, const char *type, const char *partition);

/* It asks for so much on each node, where the job has so many cores. It rounds up to a MiB. */
char *line_for_memory(const struct job *job, int64_t node_bytes, int64_t node_cores);

/* It rounds up to a minute. */
char *line_for_time(const struct job *job, int64_t limit_ms);

/* Rounds a node's memory up, so that its line has whole GiB or hundreds of MiB. */
int64_t script_round_memory(const struct job *job, double node_bytes, int64_t node_cores);

/* Rounds a time limit up to ten minutes. */
int64_t script_round_time(double limit_ms);

/* Returns true if the job's script asks for memory for each of its cores. */
bool script_has_memory_per_core(const struct job *job);
