/* What a process is called by every dimension, and whether it passes the filters. */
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

/* By dimension, ending with an empty one. */
extern const struct column proc_dimensions[PROC_DIMENSIONS + 1];

/* What holds for a process, and often for the next of its kind too. */
struct sighting {
    const char
        *labels[PROC_DIMENSIONS]; /* equal ones have one address; the last three only with `needs_jobs` */
    const char *candidates;       /* the ids of the jobs that an ambiguous one fits */
    bool is_ambiguous;
    void *memo; /* the visitor's own; NULL whenever the rest has changed */
};

typedef struct viewer {
    const struct request *request;
    proc_filters_t *filters;
    GStringChunk *labels;
    GHashTable *users, *groups; /* the names that runs have for ids */
    proc_jobs_t *jobs;          /* NULL where no job is asked about */
    const struct host *host;    /* of the current block */
    bool needs_commands, names_candidates;
} viewer_t;

void viewer_learn_names(const viewer_t *viewer);

/* What is worked out once for each kind in a block. */
struct view {
    bool is_ready, is_wanted, is_own;
    GPtrArray *candidates;
    bool is_judged, passes; /* by the last verdict */
    uint64_t mark;
    struct sighting sighting;
};

/* Kinds share one where they differ only in a command that nobody asks about. */
struct views {
    struct view *each; /* by kind */
    size_t count;
    uint32_t *first_alike; /* by kind */
    bool needs_commands;
};

struct views *views_new(const viewer_t *viewer, const proc_list_t *list);
void views_free(struct views *views);

/* `owner` is the view of a kind that differs only in its command, and may have the other labels ready. */
void view_prepare(const viewer_t *viewer, const proc_list_t *list, const struct proc_kind *kind,
                  struct view *view, const struct view *owner);

static inline struct view *view_of(const viewer_t *viewer, const proc_list_t *list, const struct views *views,
                                   const struct proc *proc)
{
    struct view *first = &views->each[views->first_alike[proc->kind]];
    struct view *view = views->needs_commands ? &views->each[proc->kind] : first;

    if (!view->is_ready)
        view_prepare(viewer, list, kind_of(list, proc), view, first);
    return view;
}

/* Also gives the view's sighting the labels of that process's job. */
bool view_passes_as_a_job(const viewer_t *viewer, const struct proc_kind *kind, const struct proc *proc,
                          struct view *view);
