/* Whose job goes next. Each user bids one job, and at each level of the tree the best-ranked sibling wins. */
#pragma once

#include "features/share/rule.h"

#include <stdint.h>

/* A job that a user puts forward. */
struct bid {
    struct owner *user;
    double weight;    /* in cores */
    int64_t submit;   /* an instant */
    int64_t sequence; /* of submission; it breaks ties */
};

enum policy { POLICY_FIRST_COME, POLICY_FAIR_TREE, POLICY_COREHOUR, POLICIES };

/* Ends with NULL. */
extern const char *const policy_names[POLICIES + 1];

typedef struct turns turns_t;

/* Returns a ranking with no bids. It borrows the tree, which must not grow. Free it with turns_free(). */
turns_t *turns_new(const share_tree_t *tree, const struct share_rule *rule, enum policy policy, int64_t now);
void turns_free(turns_t *turns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(turns_t, turns_free)

/* Makes this the user's bid, which it borrows. With NULL, the user bids nothing. */
void turns_bid(turns_t *turns, const struct owner *user, const struct bid *bid);

/* Ranks the user afresh. Call it after the user's figures have changed. */
void turns_update(turns_t *turns, const struct owner *user);

/* Ranks everybody afresh. Call it after all the figures have changed. */
void turns_update_all(turns_t *turns, int64_t now);

/* Returns the winning bid, or NULL if nobody bids. */
const struct bid *turns_next(const turns_t *turns);

/* Returns true if the first bid would win, were these the only two. */
bool turns_prefers(const turns_t *turns, const struct bid *first, const struct bid *second);
