/* Which runs a request is about: its window, its filters, and what the caller may see. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "features/report/dimensions.h"

extern const struct parameter selection_parameters[];

typedef struct selection {
    struct naming naming;
    bool sums_tree; /* a project stands for those below it too */
    zone_t *zone;
    bool has_window;
    struct span window;            /* all time if none was given */
    char **items[DIMENSION_COUNT]; /* NULL where there is no filter */
    bool *wanted;                  /* by profile */
    bool filters_runs;             /* by more than their profile */
} selection_t;

selection_t *selection_new(const struct request *request, GError **error);
void selection_free(selection_t *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(selection_t, selection_free)

/* Takes in the other members' runs, if the grouping is coarse and no filter could single them out. The window
 * may grow. */
void selection_add_project_totals(selection_t *selection, const struct request *request, bool is_coarse,
                                  table_t *result);

/* Applies the filters that a profile cannot answer, but not the window. */
bool selection_has_run(const selection_t *selection, const struct run *run);

/* For a record that has no stored profile: applies the filters that one would answer. */
bool selection_has_profile(const selection_t *selection, const struct run *record);

bool selection_has_project(const selection_t *selection, const char *project);
