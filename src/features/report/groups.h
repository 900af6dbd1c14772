/* The groups of a report, and their sums. grouping.h fills them in. */
#pragma once

#include "base/period.h"
#include "features/report/dimensions.h"
#include "features/report/label_set.h"
#include "features/report/run_sums.h"
#include "model/tally.h"

/* The usage of one period and one combination of labels. */
struct group {
    size_t period;       /* its index in the grouping's `periods` */
    const char **labels; /* in the order of the grouping's `by`; NULL in a total */
    struct tally tally;
    struct run_sums *run_sums; /* NULL until it has any; read them with group_run_sums() */
    int64_t users;             /* how many own the runs that ended */
    double capacity_ms;        /* the core time that its clusters had in its period; not above 0 if unknown */
    double gpu_capacity_ms, partition_capacity_ms; /* the same of its GPUs, and of its partition's cores */
    bool may_repeat_runs; /* it is the sum of groups that share divided runs, so its counts are unknown */
    int64_t last_whole;   /* while summing: the number of the last usage that it got a part of */
    struct group *before; /* with --compare: its like in the earlier window, or NULL if that is unknown */
};

/* Returns the sums of the group's single runs, which may be all zeros. */
const struct run_sums *group_run_sums(const struct group *group);

/* Groups, with a way to find each by its period and labels. All zeros is an empty set. */
struct group_set {
    GPtrArray *groups; /* NULL while there are none */
    struct hash_index index;
    /*
     * The first group to end in a label is then found by that label's mark, and is not in the index. A report
     * by name thus makes one search for each sum and not two. Only one set of a grouping may do this.
     */
    bool marks_labels;
};

static inline size_t group_set_count(const struct group_set *set)
{
    return set->groups ? set->groups->len : 0;
}

/* Leaves the set empty. Its groups last as long as their grouping. */
void group_set_clear(struct group_set *set);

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

    /* What the groups are made of. */
    struct label_set labels;
    struct pool memory;
    GPtrArray *all_run_sums;
} grouping_t;

/* Returns true if the group has this period and these interned labels. */
static inline bool group_has_key(const grouping_t *grouping, const struct group *group, size_t period,
                                 const char *const *labels)
{
    for (size_t i = 0; i < grouping->by_count; i++)
        if (group->labels[i] != labels[i])
            return false;
    return group->period == period;
}

/* Returns the set's group with this period and these interned labels, and adds an empty one if it is new. */
struct group *group_set_find(struct group_set *set, grouping_t *grouping, size_t period,
                             const char *const *labels);

/* Adds an existing group, whose period and labels no other in the set has. */
void group_set_add(struct group_set *set, const grouping_t *grouping, struct group *group);

/* Returns a group with nothing in it, which lasts as long as the grouping but is not among its rows. */
struct group *group_new(grouping_t *grouping);

/* Adds to a group's sums of single runs, which the grouping then owns. Returns false if one no longer fits.
 */
bool group_add_run_sums(grouping_t *grouping, struct group *group, const struct run_sums *sums);

void grouping_clear(grouping_t *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grouping_t, grouping_clear)
