/* What a job's owner could change. Nothing is said that the figures do not support; docs/job.md has the
 * rules. */
#pragma once

#include "model/job.h"

/* Jobs start slowly, so their use of cores and GPUs is not judged before this. */
#define ADVICE_AFTER_MS (MINUTE * 1000)

/* Using less than these parts of its cores, or of its memory or time, is waste. Advice then leaves headroom.
 */
#define LOW_CORE_SHARE 0.4 /* below a half, which is what full use of two-way hyperthreads looks like */
#define WASTE_SHARE 0.25
#define HEADROOM 1.5

struct advice {
    const char *kind; /* a fixed word, such as idle_nodes */
    char *text;
    char *directive; /* the line to put in the job script, if there is one */
};

/* What was measured on one node. All is unknown if it gave no answer. */
struct node_evidence {
    const char *name;
    int64_t cores, physical_cores;
    int64_t millicores; /* the greater of its use now and over at least a minute */
    int64_t processes, stray_millicores;
    int64_t mem_bytes, mem_limit_bytes, oom_kills;
    int64_t mem_ceiling_bytes; /* it has never needed more than this */
    int64_t gpus, idle_gpus;
    const char *idle_gpu_names;
};

/* Each returns an array of struct advice. */
GPtrArray *advise_running(const struct job *job, int64_t elapsed_ms, const struct node_evidence *nodes,
                          size_t count);

/* For one job, or the tasks of an array together, from the scheduler's figures. */
GPtrArray *advise_ended(struct job *const *jobs, size_t count);
