/* Whose job goes next. Each user bids one job, and at each level of the tree the best-ranked sibling wins. */
#pragma once

#include "features/share/rule.h"

#include <stdint.h>

struct bid {
    struct owner *user;
    double weight; /* in cores */
    int64_t submit;
    int64_t sequence; /* of submission; it breaks ties */
};

enum policy { POLICY_FIRST_COME, POLICY_FAIR_TREE, POLICY_COREHOUR, POLICIES };

/* Ends with NULL. */
extern const char *const policy_names[POLICIES + 1];

typedef struct turns turns_t;

/* The tree must not grow afterwards. */
turns_t *turns_new(const share_tree_t *tree, const struct share_rule *rule, enum policy policy, int64_t now);
void turns_free(turns_t *turns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(turns_t, turns_free)

/* Borrows the bid, which may be NULL. */
void turns_bid(turns_t *turns, const struct owner *user, const struct bid *bid);

/* Must follow a change of the user's figures. */
void turns_update(turns_t *turns, const struct owner *user);

/* Must follow a change of everybody's. */
void turns_update_all(turns_t *turns, int64_t now);

/* NULL if nobody bids. */
const struct bid *turns_next(const turns_t *turns);

/* True if the first would win, were these the only two bids. */
bool turns_prefers(const turns_t *turns, const struct bid *first, const struct bid *second);
