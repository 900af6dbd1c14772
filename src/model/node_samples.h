/* What an agent measured of the jobs on its node at one moment, on its way into those jobs' series. */
#pragma once

#include "model/sample.h"

#define MAX_JOBS_ON_NODE 4096

/* One job's sample, and whose it is. It borrows all that it holds. */
struct job_sample {
    const char *scheduler; /* slurm, pbs, torque, gridengine or lsf */
    const char *job_id;    /* as the node knows it: 12 (Slurm's raw id), 12[3].server, 12.3 or 12[3] */
    int64_t uid; /* UNKNOWN while only root has processes in the job, which then counts as not being there */
    /*
     * Only `cpu_ms`, `oldest_ms`, `millicores`, `cpus`, `mem_bytes`, `cache_bytes`, `charged_peak_bytes`,
     * `mem_limit_bytes`, `oom_kills`, the two rates, `processes`, `source`, `gpus` and `gpu_problem` are
     * kept, so the rest need not travel. Rates cover the time since the job's previous sample, and are
     * unknown in its first.
     */
    const struct sample *sample;
    const char *user; /* the node's name for the uid, if it has one; most logs give only an owner's name */
};

/* One node at one moment. It borrows all that it holds. */
struct node_samples {
    const char *cluster, *host;
    int64_t time_ms;               /* since 1970, by the node's clock */
    int64_t interval_ms;           /* how often the node samples */
    const struct job_sample *jobs; /* every job on the node, so one that is left out has ended there */
    size_t job_count;
};
