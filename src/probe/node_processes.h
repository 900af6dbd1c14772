/* All of a node's processes, and the job that each belongs to. It asks no scheduler. */
#pragma once

#include "model/proc.h"
#include "probe/process.h"

/* Where a process comes from. */
struct origin {
    enum tie tie;
    struct job_key job; /* with TIE_JOB */
    bool is_firm;       /* more than its own environment says so */
};

static inline struct origin origin_of(enum tie tie)
{
    return (struct origin){ tie, NO_JOB };
}

struct resident {
    pid_t pid;
    struct process_stat stat;
    int64_t uid, gid; /* the real ones, as in the kernel's records */
    int64_t start;    /* an instant */
    struct origin origin;
    int64_t job_group;   /* of a shepherd: the extra group that Grid Engine gives its job */
    bool is_step_daemon; /* the scheduler's own process for one job */
    bool may_start_jobs; /* so that its children can be in a job though it is not */
    bool has_ended;      /* the kernel's record of it has been read */

    int stat_file;
    ino_t inode; /* of its folder, which tells a kernel thread from a later holder of its pid */
    int64_t judge_at_ms;
    unsigned seen; /* in which update */
};

struct node_processes {
    const char *root, *host;
    GPtrArray *residents; /* parents before their children */
    GHashTable *by_pid;
    GHashTable *shepherds; /* their pids, by job_group */
    GHashTable *gone[2];   /* by pid: those that the last update found gone, and the one before */
    int64_t now_ms;        /* since boot, at the last update */
    int64_t time_ms;       /* the same since 1970 */
    int64_t watched_since; /* the instant of the first update */
    int64_t ticks_per_second;
    unsigned updates;
    bool adopts_logins; /* ssh can put a login into a job */
};

/* `root` is as in struct target. It and the node's name must outlive the survey. */
struct node_processes *node_processes_new(const char *root, const char *host);
void node_processes_free(struct node_processes *survey);

/* Reads the known processes afresh and, with `finds_new`, lists /proc for the rest. */
void node_processes_update(struct node_processes *survey, bool finds_new, int64_t time_ms);

/* The holder of a pid, which is looked for if it is not known. NULL if there is none. */
struct resident *node_processes_look_up(struct node_processes *survey, pid_t pid);

static inline struct resident *node_processes_find(const struct node_processes *survey, pid_t pid)
{
    return g_hash_table_lookup(survey->by_pid, GINT_TO_POINTER(pid));
}

/* That of a child of which nothing else is known. */
struct origin origin_of_child(const struct resident *parent);

bool is_step_daemon_name(const char *command);

/* Those that are still running, without the kernel's threads. */
proc_list_t *node_processes_list_running(const struct node_processes *survey, size_t most);

static inline void kind_set_origin(struct proc_kind *kind, const struct origin *origin)
{
    kind->tie = origin->tie;
    kind->job = origin->job.number;
    kind->task = origin->job.task;
}
