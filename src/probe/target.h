/* The job that a probe looks for, and which job a cgroup, an environment or a daemon's title belongs to. */
#pragma once

#include "schedulers/marks.h"

#include <sys/types.h>

/* Set for everything that a viewer starts, so that probes can leave it out. */
#define OBSERVER_VARIABLE "COREHOUR_OBSERVER"

struct target {
    const char *root;      /* put before /proc, /sys and /dev: "" for this machine, or a captured tree */
    const char *scheduler; /* its name; with none, the job is all that descends from `self` */
    const char *job_id;    /* 12 (Slurm's raw id), 12[3].server, 12.3 (Grid Engine), 12[3] (LSF) */
    const char *node;      /* the scheduler's name for this node */
    uid_t uid;             /* of the job's owner */
    pid_t self;            /* the probe's own process under `root` */
    int64_t session;       /* of the job's processes, if the scheduler tells */
    int64_t gpus;          /* how many it was given here */
    bool shares_gpus;      /* it was given shards or MPS shares, not whole GPUs */
    bool has_own_step;     /* the scheduler started a step of the job just for this probe */
};

/* Which job a mark names. */
enum named_job {
    NAMES_NO_JOB,
    NAMES_TARGET,
    NAMES_OTHER_JOB, /* or the target on another node */
    NAMES_SOME_JOB,  /* only a process inside it can tell which */
};

/* Returns true if there is a scheduler of that name whose jobs can be found on a node. A target needs one. */
bool target_knows_scheduler(const char *scheduler);

/* Returns which job a cgroup's path names. If it names any, `job_length` is where the job's folder ends. */
enum named_job target_judge_cgroup(const struct target *target, const char *path, size_t *job_length);

/*
 * Returns which job an environment names, given as one NAME=VALUE a line. `launcher` is the job that the
 * title of the process's parent names.
 */
enum named_job target_judge_environment(const struct target *target, const char *environment,
                                        enum named_job launcher);

/* Returns which job the command line of a step's daemon names. */
enum named_job target_judge_title(const struct target *target, const char *title);

/* The rest reads the marks of every scheduler, with no job in mind. Torque's jobs are taken for PBS's. */

/* Returns the job that a cgroup's path names, or NO_JOB. */
struct job_key job_in_cgroup(const char *path);

/* Returns the job that the command line of a step's daemon names, or NO_JOB. */
struct job_key job_in_title(const char *title);

/*
 * Returns the job that an environment names, or NO_JOB. The key is vague if the environment does not place
 * the process on this host, as in the shell of salloc on a login node.
 */
struct job_key job_in_environment(const char *environment, const char *host);

/* Returns the key in the form of a target's `job_id`. The caller frees it. */
char *job_key_text(struct job_key key);

/* Returns true if the command is a scheduler's daemon that starts jobs on a node, such as pbs_mom. */
bool is_node_daemon_command(const char *command);

/* Returns true if the command is a scheduler's daemon for one job or step, such as sge_shepherd. */
bool is_step_daemon_command(const char *command);

/* Returns true if the command is a step's daemon whose command line names its job, as slurmstepd's does. */
bool has_step_title(const char *command);
