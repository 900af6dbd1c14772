/* Sums the selected usage by dimensions and periods. */
#pragma once

#include "base/period.h"
#include "features/report/selection.h"
#include "model/tally.h"

struct group {
    size_t period; /* its place in `periods` */
    const char *labels[DIMENSION_COUNT];
    struct tally tally;
    int64_t users;      /* who own the runs that ended */
    double capacity_ms; /* the core time that its clusters had in its period; not above 0 if unknown */
};

typedef struct grouping {
    /* What to group by. */
    const struct dimension *by[DIMENSION_COUNT];
    size_t by_count;
    enum period_unit unit;

    /* The result. */
    bool is_tree; /* the groups overlap: a project's takes in those below it */
    size_t tree_place;
    GArray *periods;
    GPtrArray *groups;
    struct group total;
    int64_t undated_jobs; /* left out, since a window or period has no place for them */
    GStringChunk *labels;
} grouping_t;

bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection, GError **error);
void grouping_clear(grouping_t *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grouping_t, grouping_clear)
