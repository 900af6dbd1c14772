/*
 * The log of what has been done about idle jobs. A warning opens a case, and each later action on that job
 * adds a row to it. Only the last row of a case that goes on is open.
 */
#pragma once

#include "db/database.h"
#include "model/idle_marks.h"

/* Stores hold these numbers. */
enum idle_action_kind {
    IDLE_WARNED,
    IDLE_CLEARED,    /* the warning holds no longer */
    IDLE_CANCELLING, /* one process has been told to cancel the job */
    IDLE_FAILED,     /* it could not */
    IDLE_CANCELLED,
    IDLE_ACTION_KINDS,
};

/* Its texts last until the transaction ends. */
struct idle_action {
    int64_t id, time;
    int64_t warning; /* the id of the case's first row */
    enum idle_action_kind kind;
    const char *cluster, *job;
    int64_t start; /* tells the attempts of one id apart */
    const char *user;
    const char *project, *partition, *note; /* each may be NULL */
    enum idle_part part;
    int64_t idle_ms;               /* UNKNOWN if the action rests on no look at the job */
    int64_t warned_idle_ms;        /* this and the rest are as they were at the warning */
    int64_t mark_ms, suspended_ms; /* as in struct idleness */
    int64_t grace;                 /* in seconds; UNKNOWN if the warning did not speak of cancelling */
};

/* Adds the action, in place of its case's open row, and sets its id. A warning gets its `warning` too. */
void idle_actions_add(store_t *store, struct idle_action *action);

/* Returns an array of struct idle_action: the cluster's open rows. The caller frees it. */
GArray *idle_actions_open(store_t *store, const char *cluster);

/* Returns when this attempt of the action's job was last warned, or UNKNOWN. */
int64_t idle_actions_last_warning(store_t *store, const struct idle_action *like);

/* Returns how many cancellations have been ordered on the cluster since then, and have not failed. */
int64_t idle_actions_count_cancellations(store_t *store, const char *cluster, int64_t since);

/* Returns an array of the actions from `since` until before `until`, oldest first. The caller frees it. */
GArray *idle_actions_between(store_t *store, int64_t since, int64_t until);
