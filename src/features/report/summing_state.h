/* What a report keeps while it sums. summing.h and profile_views.h work on it. */
#pragma once

#include "features/report/groups.h"
#include "features/report/node_filter.h"
#include "features/report/utilisation.h"
#include "store/stored_run.h"

/*
 * What is worked out once for each profile. Labels are interned, so they compare as pointers. Profiles that
 * the report cannot tell apart share a view, so that there are few enough for the processor's cache.
 */
struct profile_view {
    int64_t profile;          /* the first that had it */
    const char *cluster;      /* NULL unless utilisation is worked out */
    const char *user;         /* NULL unless users are counted */
    struct timeline timeline; /* only if attributes are asked about */
    struct stretch stretch;   /* the one that its labels are now of */
    int64_t jobs;
    struct group *last_group; /* where its usage last went, and most likely goes next */
    struct membership *last_membership;
    struct group_set *undivided; /* NULL unless it has GPU types that must be told apart */
    const char *labels[];        /* one for each dimension */
};

typedef struct summing {
    /* The caller sets these, and leaves the rest zero. */
    grouping_t *grouping;
    store_t *store;
    const selection_t *selection;
    const node_filter_t *node_filter;
    utilisation_t *utilisation; /* NULL if it cannot be known */

    bool by_kind;       /* it needs the finest sums, by state, cores and name, and not only by profile */
    bool needs_runs;    /* not even those will do, so all usage comes from single runs */
    bool by_state;      /* of those it needs only the state, which the sums of months have too */
    bool takes_undated; /* there is no window or period, so runs without times count too */
    bool divides_types; /* it groups or filters by GPU type */
    bool overlaps;      /* the total is not just the sum of the groups */
    bool overflows;
    GArray *attributes;     /* struct attribute_field: those that it groups by */
    timelines_t *timelines; /* NULL unless it groups or filters by any */
    /* The places of these among the labels, or MAX_DIMENSIONS. */
    size_t tree_index, type_index, resource_index, node_index, state_index;
    const char *state_labels[STATE_COUNT]; /* by state, once they are interned */
    char *const *wanted_types;             /* the items of --gpu-type; NULL for all */
    GArray *nodes; /* struct node_share: the present run's wanted ones; NULL unless nodes are asked about */
    struct profile_view **view_of; /* by profile id; NULL until it is asked for */
    size_t profile_count;
    GPtrArray *views;
    struct hash_index shared_views;
    struct profile_view *new_view; /* room to work one out in */
    struct pool memory;            /* of the views and the memberships */
    int64_t *gpus_believed_since;  /* by profile id; NULL unless idle GPUs are summed */
    struct group_set groups;
    GHashTable *memberships; /* a set */
    int64_t whole;           /* the number of the usage whose parts are being added */

    /* What is being read of the stored sums. */
    struct run kind; /* stands for the runs of one sum */
    size_t period;   /* one past the last, for the edge at the window's end */
    int64_t edge;    /* where that period begins, and the one before it ends */
} summing_t;
