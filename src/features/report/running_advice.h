/* Advice from what was measured on each of a job's nodes. */
#pragma once

#include "features/report/advice.h"

/* What was measured on one node. Every figure is unknown if the node gave no answer. */
struct node_evidence {
    const char *name;
    int64_t cores, physical_cores;
    int64_t millicores; /* the greater of its use now and over at least a minute */
    int64_t processes;
    int64_t stray_millicores; /* used by those of the owner's processes that belong to no job */
    int64_t mem_bytes, mem_limit_bytes, oom_kills;
    int64_t mem_ceiling_bytes; /* it has never needed more than this */
    int64_t gpus, idle_gpus;
    const char *idle_gpu_names; /* as they are shown to the user */
};

/* Judges a running job by its nodes. Returns an array of struct advice, which the caller frees. */
GPtrArray *advise_running(const struct job *job, int64_t elapsed_ms, const struct node_evidence *nodes,
                          size_t count);
