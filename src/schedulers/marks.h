/* The marks by which a scheduler's jobs are known on a node: in cgroups, environments and daemons. */
#pragma once

#include "base/quantity.h"

/* The job that a mark names. */
struct job_key {
    int64_t number, task;
    const char *scheduler; /* its name, always at the same address */
    bool is_vague;         /* it takes another mark to say which job or task this is */
    bool has_ended;
};

#define NO_JOB ((struct job_key){ .number = UNKNOWN, .task = UNKNOWN })

/* Returns true if the mark belongs to some job, even if it does not say to which. */
static inline bool names_a_job(struct job_key key)
{
    return is_known(key.number) || key.is_vague;
}

/*
 * Reads the 12, 12[3] or, with the task mark '.', 12.3 that the text begins with. Returns NO_JOB for NULL and
 * for any other text. Unless `rest` is NULL, it is set to what follows the id. It finds the numbers within a
 * cgroup's name or a variable, where anything may follow them. An id that a person gives goes to
 * job_id_parse().
 */
struct job_key job_key_parse(const char *text, char task_mark, const char **rest);

/* The name of a variable is given with its "=". Only the first three fields are required. */
struct job_marks {
    char task_mark; /* what stands before a task's number in the id that a node uses */

    /* Returns the job whose cgroup is the folder `name` in the folder with the path `parent`, or NO_JOB. */
    struct job_key (*job_of_cgroup)(const char *parent, const char *name);

    const char *id_variable;   /* has the job's id */
    const char *task_variable; /* has the task's number, if the id lacks it */
    bool needs_task_variable;  /* other programs also set the id's variable, so it alone proves nothing */
    bool task_zero_is_none;    /* the task's variable is 0 in a job that is no array */
    bool has_lone_task; /* a job that is no array is task 1 in some of its marks, and has no task in others */
    const char *node_variable; /* has the node's name, where several nodes can share a machine */

    const char *const *node_daemons; /* the commands that start jobs on a node; ends with NULL */
    const char *step_daemon;         /* the command that looks after one job or step */
    const char *step_title;          /* what stands before the job's id in that daemon's command line */
};
