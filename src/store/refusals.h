/* Why the bank refuses each waiting job, as the last pass of `sync` found. Most schedulers cannot keep that.
 */
#pragma once

#include "db/database.h"
#include "model/run.h"

struct refusal {
    const char *id; /* of the job, the task or the range, as reports write it */
    int64_t submit;
    bool is_held;       /* corehour holds it, or is about to */
    const char *reason; /* not for everybody: it tells of a project's funds and the owner's projects */
};

/* Forgets the refusals of the cluster's jobs. */
void refusals_clear(store_t *store, const char *cluster);

/* Notes that the bank refuses this waiting run. */
void refusals_add(store_t *store, const char *cluster, const struct run *run, bool is_held,
                  bool waits_its_turn, const char *reason);

/* Fills in a waiting run's refusal, or returns false. Its texts last as long as the transaction. */
bool refusals_find(store_t *store, const struct run *run, struct refusal *refusal);

/* Visits the refusals of a user's jobs on all clusters: those with this number, or with UNKNOWN all. */
void refusals_read(store_t *store, const char *user, int64_t job,
                   void (*visit)(const struct refusal *refusal, void *data), void *data);

/* Notes that the scheduler would not hold the job with this id, so that the refusal does not keep it back. */
void refusals_note_not_held(store_t *store, const char *cluster, const char *id);

/* A job that corehour holds. All the tasks of an array are one. */
struct held_job {
    const char *cluster, *owner, *reason;
    int64_t number, submit;
};

/*
 * Visits the held jobs of the clusters whose `sync` has succeeded since that instant, but for those that only
 * wait their turn under a limit. Each is only lent.
 */
void refusals_read_held(store_t *store, int64_t since, void (*visit)(const struct held_job *job, void *data),
                        void *data);
