/* Which of a node's processes are the job's. Each is judged when it appears, and ever more rarely after. */
#pragma once

#include "probe/cgroup.h"
#include "probe/process.h"

struct job_processes {
    const struct target *target;
    cgroups_t *cgroups;
    GHashTable *processes; /* pid to struct process: all that were seen, whatever their role */
    GPtrArray *followed;   /* those that are not foreign, parents before their children */
    GHashTable *sessions;  /* that the job's processes lead */
    int64_t group;         /* the extra group that Grid Engine gives the job */
    int64_t last_pid;      /* the kernel's newest, when /proc was last listed */
    int64_t judge_at_ms;   /* the earliest of any process */
    int64_t updated_ms;
    unsigned listing; /* how often /proc was listed */
    int64_t ticks_per_second;
    enum claim own_claim; /* whose cgroup the probe itself is in */
    char *visible_gpus;   /* CUDA_VISIBLE_DEVICES or its like, as the job was given it */
    GHashTable *surveyed; /* by pid, all of the node's processes, if a survey names the members */
};

struct job_processes *job_processes_new(const struct target *target);
void job_processes_free(struct job_processes *job_processes);

/* Finds new processes and judges those that are due. `now_ms` is the time since boot. */
void job_processes_update(struct job_processes *job_processes, int64_t now_ms);

/*
 * In place of that, where a survey of the whole node has read and judged the process. A member that is not
 * enrolled again before the next reading has gone, and `stat` must last until then.
 */
void job_processes_enrol(struct job_processes *job_processes, pid_t pid, const struct process_stat *stat,
                         int64_t now_ms);

/* Forgets the followed processes that are marked as gone. */
void job_processes_sweep(struct job_processes *job_processes);

static inline struct process *job_processes_find(const struct job_processes *job_processes, pid_t pid)
{
    return g_hash_table_lookup(job_processes->processes, GINT_TO_POINTER(pid));
}

static inline int64_t job_processes_age_ms(const struct job_processes *job_processes,
                                           const struct process *process, int64_t now_ms)
{
    return MAX(0, now_ms - process->stat.start_ticks * 1000 / job_processes->ticks_per_second);
}
