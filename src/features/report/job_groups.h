/* Sorts many jobs into groups of like jobs, and works out one request for each. docs/job.md has the rules. */
#pragma once

#include "client/endpoint.h"
#include "features/report/ended_advice.h"

struct job_group {
    struct like_jobs like;
    char *workflow;    /* NULL if its jobs have no name */
    GPtrArray *advice; /* struct advice */
};

/* What a group should ask for next time. A figure that no advice changes is the most that its jobs had. */
struct next_request {
    int64_t cores, node_bytes, limit_ms;
    char *
        lines; /* for the script, with newlines between; NULL if no line would change. The caller frees it. */
    bool names_memory; /* one of the lines asks for `node_bytes` */
};

/*
 * Returns the groups (struct job_group), those that held the most first, and each followed by its jobs that
 * ran out of memory or time. Groups of which no job has run are left out. The groups borrow the jobs, and the
 * caller frees the array.
 */
GPtrArray *job_groups_of(const GPtrArray *jobs);

/* Adds advice on smaller GPUs. `cluster` is that of the jobs which name none, and may be NULL. */
void job_groups_fit_gpus(GPtrArray *groups, const struct endpoint *records, const char *cluster);

struct next_request job_group_request(const struct job_group *group);
