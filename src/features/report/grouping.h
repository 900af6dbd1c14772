/* Sums the selected usage by dimensions and periods. */
#pragma once

#include "base/period.h"
#include "features/report/selection.h"
#include "model/tally.h"

/* The usage of one period and one combination of labels. */
struct group {
    size_t label_count;
    size_t period;                      /* its index in the grouping's `periods` */
    const char *labels[MAX_DIMENSIONS]; /* in the order of the grouping's `by`; equal ones have one address */
    struct tally tally;
    int64_t users;      /* how many own the runs that ended */
    double capacity_ms; /* the core time that its clusters had in its period; not above 0 if unknown */
};

typedef struct grouping {
    /* The caller sets what to group by, and leaves the rest zero. */
    const struct dimension *by[MAX_DIMENSIONS];
    size_t by_count;
    enum period_unit unit;

    /* The result. */
    bool is_tree;      /* the groups overlap, since a project's takes in those below it */
    GArray *periods;   /* struct period; with PERIOD_NONE, the window itself */
    GPtrArray *groups; /* struct group, in no order, and none of them empty */
    struct group total;
    int64_t undated_jobs; /* the runs that were left out because they fall in no window or period */
    GStringChunk *labels;
} grouping_t;

/*
 * Fills in the result from the store, within a transaction. Returns false if the store fails or the sums
 * overflow. In either case the caller frees the result with grouping_clear().
 */
MUST_CHECK bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection,
                             GError **error);
void grouping_clear(grouping_t *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grouping_t, grouping_clear)

/* Returns a group's label in one dimension, or NULL if it has none or the grouping is not by that. */
const char *grouping_label(const grouping_t *grouping, const struct group *group,
                           const struct dimension *dimension);
