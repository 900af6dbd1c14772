/* What an agent measured of the jobs on its node, on its way into those jobs' histories. */
#pragma once

#include "api/operation.h"
#include "model/sample.h"

#define MAX_JOBS_ON_NODE 4096

struct job_sample {
    const char *scheduler; /* as in struct target: slurm, pbs, torque, gridengine or lsf */
    const char *job_id;    /* as in struct target: 12 (Slurm's raw id), 12[3].server, 12.3, 12[3] */
    int64_t uid; /* unknown while only root has processes in it, which counts as its not being there */
    /*
     * Only `cpu_ms`, `oldest_ms`, `millicores`, `cpus`, `mem_bytes`, `cache_bytes`, `charged_peak_bytes`,
     * `mem_limit_bytes`, `oom_kills`, the two rates, `processes`, `source`, `gpus` and `gpu_problem` are
     * kept, so the rest need not travel. Rates cover the time since the job's previous sample, and are
     * unknown in its first.
     */
    const struct sample *sample;
    const char *user; /* the node's name for the uid, if it has one; most logs know a job's owner only so */
};

/* One node at one moment. It borrows all that it holds. */
struct node_samples {
    const char *cluster, *host;
    int64_t time_ms;     /* since 1970, by the node's clock */
    int64_t interval_ms; /* how often the node samples */
    const struct job_sample *jobs;
    size_t job_count; /* every job on the node, so one that is left out has ended there */
};

/*
 * Adds the samples within the request's write transaction. A host's moments must come in order; one that is
 * not later than the last is passed over. The caller has checked that the sender may speak for the cluster.
 * Everything else is checked here, and nothing is changed when that fails.
 */
bool node_samples_take(const struct request *request, const struct node_samples *moment, GError **error);
