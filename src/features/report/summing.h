/*
 * Adds usage to the groups of a report: it finds each group, counts its users, carries sums up a tree and
 * divides what has several GPU types or nodes. Those who read the usage from the store come here with it.
 */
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

void summing_begin(summing_t *summing);
void summing_clear(summing_t *summing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(summing_t, summing_clear)

/* The slow part of summing_view_of(). */
struct profile_view *summing_make_view(summing_t *summing, int64_t profile);

/* This and the next return NULL if the profile or the run is not wanted. */
static inline struct profile_view *summing_view_of(summing_t *summing, int64_t profile)
{
    if ((size_t)profile < summing->profile_count && summing->view_of[profile])
        return summing->view_of[profile];
    return summing_make_view(summing, profile);
}

struct profile_view *summing_view_of_run(summing_t *summing, const struct stored_run *stored);

/* Says what comes next, so that the processor can fetch its part of the large tables meanwhile. */
static inline void summing_expect(const summing_t *summing, int64_t profile, const char *name)
{
    if ((size_t)profile < summing->profile_count)
        __builtin_prefetch(summing->view_of[profile]);
    if (name)
        label_set_expect(&summing->grouping->labels, name);
}

/* Makes a run the present one, whose usage is divided among its nodes. Returns false if --node has none of
 * them. */
bool summing_choose_nodes(summing_t *summing, const struct stored_run *stored);

/* Returns the part of an amount of the present run that falls to its wanted nodes. */
int64_t summing_share_of_nodes(const summing_t *summing, int64_t amount);

/* The slow part of summing_turn_to(). */
void summing_enter_stretch(summing_t *summing, struct profile_view *view, int64_t instant);

/*
 * Gives the view the attributes of an instant, and sets its `stretch` to the time for which those hold. Call
 * it before adding usage. Returns false if --where leaves that time out.
 */
static inline bool summing_turn_to(summing_t *summing, struct profile_view *view, int64_t instant)
{
    if (instant < view->stretch.from || instant >= view->stretch.until)
        summing_enter_stretch(summing, view, instant);
    return view->stretch.passes;
}

/* Adds usage of a profile, which may be negative. `run` gives only the labels that the profile does not. */
void summing_add(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                 const struct tally *tally);

/* Adds a run's part of some time within a period, and divides it where an attribute changes. */
void summing_add_time(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                      const struct tally *whole, struct span time);

/* Does what summing_add() does, with the sums that only a single run gives. */
void summing_add_run_sums(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                          const struct tally *tally, const struct run_sums *sums);

/*
 * These add a run's usage in one period, part by part. Begin the whole, choose each of its GPU types in turn,
 * and if that returns true, add each resource. Every part brings the run's count of jobs, which a group takes
 * only once.
 */
void summing_begin_whole(summing_t *summing, struct profile_view *view, const struct run *run);
bool summing_choose_type(summing_t *summing, struct profile_view *view, const char *type);
void summing_add_resource(summing_t *summing, struct profile_view *view, size_t period,
                          const struct tally *tally, const struct run_sums *sums);

/* Completes the groups and the total, once all usage has been added. */
void summing_finish(summing_t *summing);
