/* The groups of a report, and their sums. grouping.h fills them in. */
#pragma once

#include "base/period.h"
#include "features/report/dimensions.h"
#include "features/report/run_sums.h"
#include "model/tally.h"

/* The usage of one period and one combination of labels. */
struct group {
    size_t label_count;
    size_t period;                      /* its index in the grouping's `periods` */
    const char *labels[MAX_DIMENSIONS]; /* in the order of the grouping's `by`; equal ones have one address */
    struct tally tally;
    struct run_sums run_sums;
    int64_t users;      /* how many own the runs that ended */
    double capacity_ms; /* the core time that its clusters had in its period; not above 0 if unknown */
    double gpu_capacity_ms, partition_capacity_ms; /* the same of its GPUs, and of its partition's cores */
    bool may_repeat_runs; /* it is the sum of groups that share divided runs, so its counts are unknown */
    int64_t last_whole;   /* while summing: the number of the last usage that it got a part of */
    struct group *before; /* with --compare: its like in the earlier window, or NULL if that is unknown */
};

/* These make a set of groups, by their periods and labels. */
guint group_hash(const void *group);
gboolean group_equal(const void *a, const void *b);

/* Returns an empty group with the period and labels of `key`. The caller frees it with group_free(). */
struct group *group_new(const struct group *key);
void group_free(void *group);

typedef struct grouping {
    /* The caller sets what to group by, and leaves the rest zero. */
    const struct dimension *by[MAX_DIMENSIONS];
    size_t by_count;
    enum period_unit unit;
    bool sums_energy, sums_queue; /* these take a pass over the single runs, so they must be asked for */
    bool sums_idle_gpus;          /* it must first be found out which clusters can tell */
    bool skips_users;       /* the groups need no counts of users, which are dear where groups are many */
    bool needs_percentiles; /* of the times in the queue */
    bool needs_gpu_capacity, needs_partition_capacity; /* part_utilisation.h then adds those */

    /* The result. */
    bool is_tree;      /* the groups overlap, since a project's takes in those below it */
    bool repeats_runs; /* some run is divided, and counts as a job in each group that has a part of it */
    GArray *periods;   /* struct period; with PERIOD_NONE, the window itself */
    GPtrArray *groups; /* struct group, in no order, and none of them empty */
    struct group total;
    int64_t undated_jobs; /* the runs that were left out because they fall in no window or period */
    bool has_undated_use; /* such runs are counted, so that no capacity can be set against the usage */
    bool lacks_resources; /* by resource: the logs of some runs do not say all that they held */
    bool lacks_nodes;     /* by node: the logs of some runs do not name all their nodes */
    double core_ms;       /* of all the selected runs, whichever of their resources are */
    GStringChunk *labels;
} grouping_t;
