/* Finds whose job a process is. That is done when it is asked, so the order of imports cannot matter. */
#pragma once

#include "features/report/selection.h"
#include "store/proc_blocks.h"
#include "store/runs.h"

#define AMBIGUOUS_LABEL "(ambiguous)"

/* A process may end this long after its job, and still be searched for under it. */
#define JOB_AFTERMATH DAY

/* How a process's job is known. */
enum proc_match { MATCH_OUTSIDE, MATCH_BY_AGENT, MATCH_BY_TIME, MATCH_AMBIGUOUS };

/* A run, as far as matching needs it. Equal texts have one address. */
struct placed_run {
    struct span span;
    int64_t grace; /* how many seconds its processes may have outlived it */
    int64_t job, task, raw_id, uid;
    const char *id, *cluster, *user, *project;
    bool is_wanted;      /* it passes the filters for jobs, and the caller may see it */
    bool is_on_any_node; /* its log does not list all its nodes, and this entry stands for the unknown ones */
};

struct job_match {
    enum proc_match how;
    const GPtrArray *fitting; /* struct placed_run that the process fits; valid until the next match */
    uint64_t digest;          /* equal matches have the same */
};

typedef struct proc_jobs proc_jobs_t;

/*
 * Reads the runs that processes which ended within `ends` may belong to. Their texts are kept in `texts`,
 * each once. The caller frees the result with proc_jobs_free(), and keeps the arguments until then.
 */
proc_jobs_t *proc_jobs_new(const selection_t *filters, struct span ends, GStringChunk *texts);
void proc_jobs_free(proc_jobs_t *jobs);

/* Returns how many runs it has read. */
size_t proc_jobs_count(const proc_jobs_t *jobs);

/* Turns to one block, by finding the runs that were on its host in its time. */
void proc_jobs_enter(proc_jobs_t *jobs, const struct host *host, struct proc_extent extent);

/*
 * Returns the runs that a process of this kind in that block may belong to, as an array of struct placed_run.
 * The caller frees the array, but not the runs.
 */
GPtrArray *proc_jobs_candidates(proc_jobs_t *jobs, const struct proc_kind *kind, const char *user);

/* Matches a process with its kind's candidates. A sum lasts from its first start to its last end. */
struct job_match proc_jobs_match(proc_jobs_t *jobs, const GPtrArray *candidates, const struct proc_kind *kind,
                                 const char *user, const struct proc *proc);

/* Returns true if each process in a sum is sure to be matched as the sum itself is. */
bool proc_jobs_match_alike(const GPtrArray *candidates, const struct proc_kind *kind, const struct proc *sum);
