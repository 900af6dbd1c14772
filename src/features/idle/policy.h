/* What the site has set in [notify idle_job]. */
#pragma once

#include "api/request.h"
#include "model/idle_marks.h"

struct idle_policy {
    const struct request *request;
    int64_t after[IDLE_PARTS]; /* the seconds of idleness that bring a warning; 0 for never */
    int64_t grace;             /* the seconds from the sending of a warning to the cancellation */
    int64_t cancel_limit;      /* for each cluster, in an hour */
    bool exempts_interactive;
    char **cancel_partitions, **exempt_users, **exempt_projects, **exempt_qos;
};

/* Reads the request's config. The policy borrows the request, and is freed with idle_policy_clear(). */
void idle_policy_read(const struct request *request, struct idle_policy *policy);
void idle_policy_clear(struct idle_policy *policy);
typedef struct idle_policy idle_policy_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(idle_policy_t, idle_policy_clear)

/* Returns a phrase that says why the run is left alone, or NULL. The run has present names. */
const char *idle_policy_exemption(const struct idle_policy *policy, const struct run *run,
                                  bool is_interactive);

/* Returns true if the site has idle jobs cancelled in the run's partition. */
bool idle_policy_cancels(const struct idle_policy *policy, const struct run *run);
