/* The job that a probe looks for, and the marks by which each scheduler's jobs are known on a node. */
#pragma once

#include "base/quantity.h"

#include <sys/types.h>

/* Set for everything that a viewer starts, so that probes can leave it out. */
#define OBSERVER_VARIABLE "COREHOUR_OBSERVER"

struct target {
    const char *root;      /* put before /proc, /sys and /dev: "" for this machine, or a captured tree */
    const char *scheduler; /* with none, the job is all that descends from `self` */
    const char *job_id;    /* 12 (Slurm's raw id), 12[3].server, 12.3 (Grid Engine), 12[3] (LSF) */
    const char *node;      /* the scheduler's name for this node */
    uid_t uid;
    pid_t self;      /* the probe's own process under `root` */
    int64_t session; /* of the job's processes, if the scheduler tells */
    int64_t gpus;    /* how many it was given here */
    bool shares_gpus;
    bool has_own_step; /* the scheduler started a step of the job just for this probe */
};

enum claim {
    CLAIM_NONE,  /* it names no job */
    CLAIM_OURS,  /* it names this job */
    CLAIM_OTHER, /* it names another job, or this one on another node */
    CLAIM_MAYBE, /* it names a job in a way that only a process inside can confirm */
};

bool target_knows_scheduler(const char *scheduler);

/* Judges a cgroup's path. For anything but CLAIM_NONE, `job_length` is where the job's own folder ends. */
enum claim target_claims_cgroup(const struct target *target, const char *path, size_t *job_length);

/* Judges an environment with one NAME=VALUE a line. `launcher` is the verdict on its parent's title. */
enum claim target_claims_environment(const struct target *target, const char *environment,
                                     enum claim launcher);

/* Judges the title of the daemon that looks after a job's step, where the scheduler has such a thing. */
enum claim target_claims_title(const struct target *target, const char *title);

/* What tells one job from another, whatever stands around it. */
struct job_key {
    int64_t number, task;
    const char *scheduler; /* the same address for the same scheduler */
    bool is_vague;         /* it takes another mark to say which job or task this is */
    bool has_ended;
};

#define NO_JOB ((struct job_key){ UNKNOWN, UNKNOWN })

static inline bool names_a_job(struct job_key key)
{
    return is_known(key.number) || key.is_vague;
}

/* The same marks, read with no job in mind. Torque's jobs pass for PBS's. */
struct job_key job_in_cgroup(const char *path);
struct job_key job_in_title(const char *title);

/* Vague if it does not place the process on this host, as in the shell of salloc on a login node. */
struct job_key job_in_environment(const char *environment, const char *host);

/* As a target's `job_id`. */
char *job_key_text(struct job_key key);
