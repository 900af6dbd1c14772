/* Whose job a process is. It is worked out when it is asked, so the order of imports cannot matter. */
#pragma once

#include "features/report/selection.h"
#include "store/proc_blocks.h"
#include "store/runs.h"

#define AMBIGUOUS_LABEL "(ambiguous)"

/* A process may end this long after its job, and still be searched for under it. */
#define JOB_AFTERMATH DAY

enum proc_match { MATCH_OUTSIDE, MATCH_BY_AGENT, MATCH_BY_TIME, MATCH_AMBIGUOUS };

/* A run, as far as matching needs it. */
struct placement {
    struct span span;
    int64_t grace; /* how long its processes may have outlived it */
    int64_t job, task, raw_id, uid;
    const char *id, *cluster, *user, *project;
    bool is_wanted; /* it passes the filters for jobs, and the caller may see it */
    bool is_adrift; /* it may have had any node */
};

struct verdict {
    enum proc_match match;
    const GPtrArray *fitting; /* of struct placement; it lasts until the next verdict */
    uint64_t mark;            /* the same for the same verdict */
};

typedef struct proc_jobs proc_jobs_t;

/* Reads the runs that processes with such ends may belong to. Texts are kept in `labels`, each once. */
proc_jobs_t *proc_jobs_new(const selection_t *filters, struct span ends, GStringChunk *labels);
void proc_jobs_free(proc_jobs_t *jobs);

size_t proc_jobs_count(const proc_jobs_t *jobs);

/* Turns to one block. */
void proc_jobs_enter(proc_jobs_t *jobs, const struct host *host, struct proc_extent extent);

/* The runs that a process of this kind in that block may belong to. */
GPtrArray *proc_jobs_candidates(proc_jobs_t *jobs, const struct proc_kind *kind, const char *user);

/* A sum is judged as one process that lasted from its first start to its last end. */
struct verdict proc_jobs_judge(proc_jobs_t *jobs, const GPtrArray *candidates, const struct proc_kind *kind,
                               const char *user, const struct proc *proc);

/* True if each process in a sum is sure to get the sum's own verdict. */
bool proc_jobs_judge_alike(const GPtrArray *candidates, const struct proc_kind *kind, const struct proc *sum);
