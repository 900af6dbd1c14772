/* Finds whose job a process is. That is done when it is asked, so the order of imports cannot matter. */
#pragma once

#include "features/procs/fit.h"
#include "features/report/selection.h"
#include "store/proc_blocks.h"
#include "store/runs.h"

/* A process may end this long after its job, and still be searched for under it. */
#define JOB_AFTERMATH DAY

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
