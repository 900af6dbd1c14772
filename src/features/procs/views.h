/*
 * What a process is called in every dimension, and whether it passes the filters. A block has many processes
 * of few kinds, so this is worked out once for each kind, and kept as that kind's view.
 */
#pragma once

#include "features/procs/filters.h"

enum proc_dimension {
    BY_HOST,
    BY_CLUSTER,
    BY_USER_NAME,
    BY_GROUP_NAME,
    BY_COMMAND,
    BY_JOB,
    BY_JOBS_PROJECT,
    BY_MATCH,
    PROC_DIMENSIONS
};

/* The dimensions from this one on are known only once a process has been matched with its job. */
#define FIRST_JOB_DIMENSION BY_JOB

#define PROC_BY_HELP                                                                                         \
    "any of host cluster user group command job project match, and one of day week month quarter year"

/* The column of each dimension. */
extern const struct column proc_dimensions[PROC_DIMENSIONS];

/* What holds for a process, and often for the next of its kind too. The texts last as long as the viewer. */
struct proc_labels {
    const char *by[PROC_DIMENSIONS]; /* equal ones have one address */
    const char *candidates;          /* the ids of the jobs that an ambiguous process fits */
    bool is_ambiguous;
    void *cache; /* the visitor's own; it is reset to NULL whenever the rest changes */
};

/* What the views of one request are made from. */
typedef struct viewer {
    const struct request *request;
    proc_filters_t *filters;
    GStringChunk *texts;        /* holds each label once */
    GHashTable *users, *groups; /* the names that stored runs have for uids and gids */
    proc_jobs_t *jobs;          /* NULL where no job is asked about */
    const struct host *host;    /* of the current block */
    bool needs_commands, names_candidates;
} viewer_t;

/* Fills the viewer's `users` and `groups` from the store, for the ids that a host has no name for. */
void viewer_learn_names(const viewer_t *viewer);

struct view {
    bool is_ready;
    bool is_wanted;        /* the kind passes the filters that do not ask about jobs */
    bool is_own;           /* the caller may see it whatever its job */
    GPtrArray *candidates; /* struct placed_run: the runs that its processes may belong to */

    /* About the process that was last matched with its job. */
    bool is_matched, passes;
    uint64_t match_digest;
    struct proc_labels labels;
};

/* The views of one list. Kinds share one where they differ only in a command that nobody asks about. */
struct views {
    struct view *each; /* by kind */
    size_t count;
    uint32_t *first_alike; /* by kind: the first kind that differs from it at most in its command */
    bool needs_commands;
};

/* Returns the views of a list, none of which is ready yet. The caller frees them with views_free(). */
struct views *views_new(const viewer_t *viewer, const proc_list_t *list);
void views_free(struct views *views);

/* Makes a view ready, for view_of(). `alike` is of a kind that differs only in its command, and may be ready.
 */
void view_prepare(const viewer_t *viewer, const proc_list_t *list, const struct proc_kind *kind,
                  struct view *view, const struct view *alike);

/* Returns the view of a process's kind, made ready. It belongs to `views`. */
static inline struct view *view_of(const viewer_t *viewer, const proc_list_t *list, const struct views *views,
                                   const struct proc *proc)
{
    struct view *first = &views->each[views->first_alike[proc->kind]];
    struct view *view = views->needs_commands ? &views->each[proc->kind] : first;

    if (!view->is_ready)
        view_prepare(viewer, list, kind_of(list, proc), view, first);
    return view;
}

/*
 * Matches a process with its job, and gives the view that job's labels. Returns true if the process passes
 * the filters that ask about jobs.
 */
bool view_match_job(const viewer_t *viewer, const struct proc_kind *kind, const struct proc *proc,
                    struct view *view);
