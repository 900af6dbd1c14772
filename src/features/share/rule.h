/* Who owns how much of a cluster, and how much of it each should have now. docs/share.md states the rule. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Amounts are cores, usage is core-hours, and times are hours. */
struct share_rule {
    double half_life; /* 0 for never */
    double horizon, floor;
};

#define DEFAULT_SHARE_RULE ((struct share_rule){ 7 * 24, 24, 0.5 })

/* Less than this is what rounding left of nothing. */
#define TRACE 1e-7

/* A project or a user, or at the root the cluster. */
struct owner {
    char *name;
    bool is_user, is_closed;
    struct owner *parent;
    GPtrArray *children;
    size_t index, seat; /* in the tree's list, and among its siblings */
    double share;
    double usage, running, waiting; /* with those of all below it */

    /* share_settle() sets the rest, among the siblings that have work. */
    GPtrArray *working; /* those of its children */
    double demand;
    double fraction, owed;
    double balance; /* the same as `owed`, but among those that want more than they get */
    double entitled, target;
};

typedef struct share_tree {
    struct owner *root;
    GPtrArray *owners; /* each after its parent */
    bool assumes_work; /* every open owner with a share wants all that it can get */
} share_tree_t;

share_tree_t *share_tree_new(void);
void share_tree_free(share_tree_t *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(share_tree_t, share_tree_free)

struct owner *share_tree_add(share_tree_t *tree, struct owner *parent, const char *name, double share);

static inline struct owner *owner_at(const GPtrArray *owners, size_t place)
{
    return owners->pdata[place];
}

static inline bool owner_has_work(const struct owner *owner)
{
    return owner->demand > TRACE;
}

bool owner_is_within(const struct owner *owner, const struct owner *ancestor);

/* Adds to the owner and to all above it. */
void owner_add(struct owner *owner, double usage, double running, double waiting);

/* What is left of one core-hour after so many hours. */
double share_fade(const struct share_rule *rule, double hours);

/* The usage of one core that has run for so many hours up to now. */
double share_accrue(const struct share_rule *rule, double hours);

/* Below an owner with no work, the figures are left as they were. */
void share_settle(share_tree_t *tree, const struct share_rule *rule, double capacity);

/* The hours until a balance is even if it moves toward zero by `pace` cores; infinite if it does not. */
double share_hours_until_even(const struct share_rule *rule, double owed, double pace);
