/* Which runs a request is about: its window, its filters, and what the caller may see. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "features/report/dimensions.h"
#include "features/report/timelines.h"

typedef struct selection {
    const struct request *request;
    struct label_context naming; /* what the runs' labels are worked out with */
    bool sums_tree;              /* a project stands for those below it too */
    zone_t *zone;
    bool has_window;
    struct span window;        /* all time if none was given */
    char **items[MAX_FILTERS]; /* each dimension's filter; NULL where there is none */
    bool *wanted;              /* by profile id: it passes the filters, and the caller may see it */
    bool filters_runs;         /* some filter looks at more than the profile */
    bool needs_runs;           /* some filter looks at more than the stored sums have */
    bool is_of_whole_days;     /* it has other members' jobs, so no window may begin or end within a day */
    GArray *conditions;        /* struct condition, of --where */
    timelines_t *timelines;    /* when they hold; NULL if there are none */
} selection_t;

/*
 * Reads selection_parameters, within a transaction. The caller's own runs are wanted, and those of the
 * projects that they manage. Returns NULL, with ERROR_USAGE, if the zone, the window or a filter is wrong.
 * The caller frees the result with selection_free(), and keeps the request until then.
 */
selection_t *selection_new(const struct request *request, GError **error);
void selection_free(selection_t *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(selection_t, selection_free)

/*
 * Does the same as selection_new(), but passes over the filters in a list of names that ends with NULL. If
 * "where" is among them, its conditions are read all the same, for the caller to apply.
 */
selection_t *selection_new_without(const struct request *request, const char *const *ignored, GError **error);

/* Fails with ERROR_USAGE if there is --tree but no --project. In a listing, it can only widen that filter. */
MUST_CHECK bool selection_check_tree(const params_t *params, GError **error);

/*
 * Takes in the runs of the other members of the caller's projects, if the grouping is coarse and no filter
 * could single them out. The window then grows to whole days in the site's zone. A note in `result` tells the
 * caller which of the two they got.
 */
void selection_add_project_totals(selection_t *selection, const struct request *request, bool is_coarse,
                                  table_t *result);

/* Returns the least window that the caller may ask about with this selection and that holds the given one. */
struct span selection_allowed_window(const selection_t *selection, struct span window);

/*
 * Returns true if the run, taken whole, passes the filters that a profile cannot answer. For --where, its
 * deciding_instant() counts. It looks neither at the window nor at --node, which needs the run's steps.
 */
bool selection_has_run(const selection_t *selection, const struct run *run);

/*
 * Does the same for sums, which divide a run where an attribute changes, so it leaves --where to the caller.
 * It also passes over the filter of `ignored`, which may be NULL.
 */
bool selection_has_kind(const selection_t *selection, const struct run *run, const struct dimension *ignored);

/* Returns whose attributes count for a run or a profile. */
struct holders holders_of(const struct run *run, const struct label_context *context);

/*
 * Returns the instant whose attributes a whole run has. That is its end, where a report counts it as a job.
 * It is the present for a run that has not ended, and the beginning of time for one that has no date.
 */
int64_t deciding_instant(const struct run *run);

/* Returns true if a record that has no stored profile passes the filters that one would answer. */
bool selection_has_profile(const selection_t *selection, const struct run *record);

/* Returns true if a project, or with NULL the lack of one, passes --project. */
bool selection_has_project(const selection_t *selection, const char *project);
