/*
 * Finds out which of a node's processes are one job's. Each process is classified when it appears, and ever
 * more rarely after that.
 */
#pragma once

#include "probe/cgroup.h"
#include "probe/process.h"

struct job_processes {
    const struct target *target;
    cgroups_t *cgroups;
    GHashTable *processes;  /* pid to struct process: all that were seen, whatever their role */
    GPtrArray *followed;    /* those that are not foreign, parents before their children */
    GHashTable *sessions;   /* the set of sessions that the job's processes lead */
    int64_t group;          /* the extra group that Grid Engine gives the job */
    int64_t last_pid;       /* the kernel's newest, when /proc was last listed */
    int64_t classify_at_ms; /* when the next process is due to be classified, since boot */
    int64_t updated_ms;     /* the time of the last update, since boot */
    unsigned listing;       /* how often /proc was listed */
    int64_t ticks_per_second;
    enum named_job own_job;  /* whose cgroup the probe itself is in */
    char *visible_gpus;      /* CUDA_VISIBLE_DEVICES or its like, as the job was given it */
    GHashTable *node_by_pid; /* in an agent, which names the members itself: all of the node's processes */
};

/* Returns an empty set. `target` must outlive it; free it with job_processes_free(). */
struct job_processes *job_processes_new(const struct target *target);
void job_processes_free(struct job_processes *job);

/*
 * Finds new processes and classifies those that are due, unless an agent does that. `now_ms` is the time
 * since boot.
 */
void job_processes_update(struct job_processes *job, int64_t now_ms);

/*
 * Adds a process that the agent has read and found to be the job's. `stat` must last until the next sample. A
 * member that is not added again before each sample counts as gone.
 */
void job_processes_add_member(struct job_processes *job, pid_t pid, const struct process_stat *stat,
                              int64_t now_ms);

/* Frees the followed processes that are marked as gone. */
void job_processes_forget_gone(struct job_processes *job);

/* Returns the process with this pid, whatever its role, or NULL. The set keeps it. */
static inline struct process *job_processes_find(const struct job_processes *job, pid_t pid)
{
    return g_hash_table_lookup(job->processes, GINT_TO_POINTER(pid));
}

/* Returns how long ago the process started. `now_ms` is the time since boot. */
static inline int64_t job_processes_age_ms(const struct job_processes *job, const struct process *process,
                                           int64_t now_ms)
{
    return MAX(0, now_ms - process->stat.start_ticks * 1000 / job->ticks_per_second);
}
