/* The rules by which an idle job is warned, let off or cancelled. Each step is logged as it is taken. */
#pragma once

#include "features/idle/lookout.h"
#include "features/idle/policy.h"
#include "store/idle_actions.h"

/* One look at a cluster's jobs, within a transaction that writes. */
struct idle_review {
    const struct request *request;
    const char *cluster;
    bool can_cancel; /* its scheduler has that ability */
    int64_t now;
    struct idle_policy policy;
    lookout_t *lookout;
    GArray *open;       /* struct idle_action */
    GHashTable *unseen; /* those of `open` whose job has not been looked at, by its id and start */
};

/* Reads the policy, the samples and the open cases. Free the review with idle_review_clear(). */
void idle_review_begin(struct idle_review *review, const struct request *request, bool can_cancel);
void idle_review_clear(struct idle_review *review);
typedef struct idle_review idle_review_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(idle_review_t, idle_review_clear)

/*
 * Looks at a started job of the queue, and warns it or clears its warning. If it is due to be cancelled, this
 * returns its case, which stays the review's and has the present idle time. Otherwise it returns NULL.
 */
struct idle_action *idle_review_job(struct idle_review *review, const struct run *run, bool is_interactive);

/* Closes the cases of all the jobs that were not looked at, which have left the queue. */
void idle_review_close_rest(struct idle_review *review);

/* Returns how many more jobs may be cancelled on the cluster now. */
int64_t idle_review_room(const struct idle_review *review);

/* Logs the next action of a case. `note` may be NULL. */
void idle_case_advance(const struct request *request, struct idle_action *action, enum idle_action_kind kind,
                       const char *note);
