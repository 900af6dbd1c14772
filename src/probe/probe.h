/* Measures one job on this node, from its cgroups where they count and from /proc where they do not. */
#pragma once

#include "model/sample.h"
#include "probe/target.h"

typedef struct probe probe_t;

/* Takes the first reading, from which the first sample's rates start. The target's texts must outlive it. */
probe_t *probe_new(const struct target *target);
void probe_free(probe_t *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe_t, probe_free)

struct sample *probe_sample(probe_t *probe);

/*
 * For a survey of the whole node, which reads the GPUs and enrols the job's processes in the probe's census
 * before each sample. `surveyed` has all processes by pid. The first sample has no rates.
 */
probe_t *probe_new_surveyed(const struct target *target, GHashTable *surveyed);
struct sample *probe_sample_surveyed(probe_t *probe, size_t other_jobs);
struct job_processes *probe_job_processes(const probe_t *probe);
struct target *probe_target(probe_t *probe);

/* Milliseconds since boot, like the start times of processes. */
int64_t probe_clock_ms(void);

/* The same below a root, since a captured tree has its own time. */
int64_t probe_clock_under(const char *root);
