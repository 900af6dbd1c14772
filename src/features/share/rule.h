/* Who owns how much of a cluster, and how much of it each should have now. docs/share.md states the rule. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Throughout, amounts are cores, usage is core-hours, and times are hours. */
struct share_rule {
    double half_life; /* of usage; 0 if it never fades */
    double horizon;   /* the time over which a debt is repaid */
    double floor;     /* the part of its entitlement that a debtor keeps */
};

#define DEFAULT_SHARE_RULE ((struct share_rule){ .half_life = 7 * 24, .horizon = 24, .floor = 0.5 })

/* An amount below this is only an error of rounding. */
#define NEGLIGIBLE 1e-7

/* A project or a user, or at the root the cluster. */
struct owner {
    char *name;
    bool is_user, is_closed;
    struct owner *parent;
    GPtrArray *children;
    size_t index;                   /* in the tree's list */
    size_t sibling_index;           /* in its parent's children */
    double share;                   /* a weight, which counts against those of its siblings */
    double usage, running, waiting; /* with those of all below it */

    /* share_settle() sets the rest, among the siblings that have work. */
    GPtrArray *working; /* those of its children that have work */
    double demand;      /* the cores that it could use */
    double fraction;    /* its part of the siblings' shares */
    double owed;        /* the usage by which it is short of that part; below 0 for a debtor */
    double balance;     /* the same as `owed`, but among those that want more than they get */
    double entitled;    /* its cores before any repayment */
    double target;      /* its cores after that */
};

typedef struct share_tree {
    struct owner *root;
    GPtrArray *owners; /* each after its parent */
    bool assumes_work; /* every open owner with a share wants all that it can get */
} share_tree_t;

/* Returns a tree that has only its root. share_tree_free() frees it with all its owners. */
share_tree_t *share_tree_new(void);
void share_tree_free(share_tree_t *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(share_tree_t, share_tree_free)

/* Adds an owner with a copy of the name, and returns it. It belongs to the tree. */
struct owner *share_tree_add(share_tree_t *tree, struct owner *parent, const char *name, double share);

/* Returns an element of an array of owners. */
static inline struct owner *owner_at(const GPtrArray *owners, size_t index)
{
    return owners->pdata[index];
}

/* Returns true if share_settle() found that the owner wants any cores. */
static inline bool owner_has_work(const struct owner *owner)
{
    return owner->demand > NEGLIGIBLE;
}

/* Returns true if the owner is the ancestor, or is below it. */
bool owner_is_within(const struct owner *owner, const struct owner *ancestor);

/* Adds to the figures of the owner and of all above it. */
void owner_add(struct owner *owner, double usage, double running, double waiting);

/* Returns what is left of one core-hour after so many hours. */
double share_fade(const struct share_rule *rule, double hours);

/* Returns the usage of one core that has run for so many hours up to now. */
double share_accrue(const struct share_rule *rule, double hours);

/*
 * Divides the capacity from the root down, and so sets each owner's balance and target. Below an owner with
 * no work, the figures are left as they were.
 */
void share_settle(share_tree_t *tree, const struct share_rule *rule, double capacity);

/* Returns the hours until a balance is even if it moves toward zero by `pace` cores, or else infinity. */
double share_hours_until_even(const struct share_rule *rule, double owed, double pace);
