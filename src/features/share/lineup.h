/* The order of a whole queue, found by playing the rule forward as if each job ran to its time limit. */
#pragma once

#include "features/share/turns.h"

struct runner {
    struct owner *user;
    double weight;
    double hours; /* that it has left */
};

/* A job, or several tasks that are alike. */
struct waiter {
    struct bid bid;
    double hours;
    int64_t tasks;
    bool keeps_place; /* its first task was first in the last order */
    const void *job;
};

struct turn {
    const struct waiter *waiter;
    int64_t task; /* from 0, among the waiter's */
};

/*
 * An array of struct turn. The tree must be settled, and count these runners and waiters; it is left as it
 * was. The waiters are in order of submission.
 */
GArray *lineup(share_tree_t *tree, const struct share_rule *rule, int64_t now, const GArray *runners,
               const GArray *waiters);
