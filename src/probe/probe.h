/* Measures one job on this node, from its cgroups where they count and from /proc where they do not. */
#pragma once

#include "probe/gpu_reader.h"
#include "probe/meter.h"

typedef struct probe {
    struct target target; /* an agent notes the GPUs here as it learns of them */
    struct job_processes *job_processes;
    struct meter meter;
    gpu_reader_t *gpus;
    int64_t read_ms;   /* when the counters were last read */
    int64_t cgroup_us; /* the job's cgroup's CPU time then */
    int64_t cpu_us;    /* the highest total that was reported */
    bool has_sampled;
} probe_t;

/*
 * Returns a probe that has taken its first reading, from which the first sample's rates start. The target is
 * copied, but its texts must outlive the probe. Free it with probe_free().
 */
probe_t *probe_new(const struct target *target);
void probe_free(probe_t *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe_t, probe_free)

/* Returns a sample, whose rates cover the time since the previous one. The caller frees it. */
struct sample *probe_sample(probe_t *probe);

/*
 * Returns a probe for an agent, which reads the whole node once for all its jobs. So the agent adds the job's
 * processes before each sample, and the GPUs after it. `node_by_pid` has all of the node's processes. Free
 * the probe with probe_free().
 */
probe_t *probe_new_for_agent(const struct target *target, GHashTable *node_by_pid);

/*
 * Returns a sample from such a probe; the first has no rates. `other_jobs` share the time that costly
 * readings may take. The caller frees the sample.
 */
struct sample *probe_sample_for_agent(probe_t *probe, size_t other_jobs);

/* Returns the milliseconds since boot, the clock by which processes' starts are given. */
int64_t probe_clock_ms(void);

/* Returns the milliseconds since boot below `root`, since a captured tree has its own time. */
int64_t probe_clock_under(const char *root);
