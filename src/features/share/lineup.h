/* The order of a whole queue, found by playing the rule forward as if each job ran to its time limit. */
#pragma once

#include "features/share/turns.h"

/* A running job. */
struct runner {
    struct owner *user;
    double weight; /* in cores */
    double hours;  /* that it has left */
};

/* A waiting job, or several tasks that are alike. */
struct waiter {
    struct bid bid;
    double hours; /* its time limit */
    int64_t tasks;
    bool stays_first; /* its first task was first in the last order, and is not overtaken */
    const void *job;  /* for the caller */
};

/* One position in the order. */
struct turn {
    const struct waiter *waiter;
    int64_t task; /* from 0, among the waiter's */
};

/*
 * Returns the order as an array of struct turn, which points into `waiters` and which the caller unrefs. The
 * waiters must be in order of submission. The tree must be settled, and must count these runners and waiters.
 * It is left as it was.
 */
GArray *lineup(share_tree_t *tree, const struct share_rule *rule, int64_t now, const GArray *runners,
               const GArray *waiters);
