/*
 * Decides which pending charges belong to a run that the scheduler has recorded. A pending charge is a hold
 * or a provisional charge. A job id is not enough to match by, since ids are reused and jobs are requeued.
 */
#pragma once

#include "features/bank/books.h"
#include "store/pending_charges.h"

/* The cluster of a request or a log that names none. */
#define UNNAMED_CLUSTER "default"

/* Returns true if both runs name their user, and the names differ. */
bool users_differ(const struct run *a, const struct run *b);

/* Returns true if the runs name the same cluster, or if one names none and their users do not differ. */
bool may_share_cluster(const struct run *a, const struct run *b);

/* Returns when the run's attempt began. For a later part of a resized job, that is before its own start. */
int64_t attempt_start(const struct run *run);

/* Returns true if the run ended in a way after which its job may start again. */
bool may_run_again(const struct run *run);

#define NO_FIT INT64_MAX

/*
 * Returns how badly a pending charge with the run's job id fits that run: the less, the better. Returns
 * NO_FIT if it is for another run.
 */
int64_t pending_charge_misfit(books_t *books, const struct pending_charge *pending, const struct run *run);

/* Finds the pending charge that best fits a stored run that has not ended. Returns false if there is none. */
bool pending_charge_of_running(books_t *books, int64_t id, const struct run *run,
                               struct pending_charge *found);

/*
 * Returns an array of all the struct pending_charge that end with this stored run, the best fit first, or
 * NULL if there is none. `charge` is what the run has been charged so far. The caller frees the array.
 */
GArray *pending_charges_of_ended(books_t *books, int64_t id, const struct run *run,
                                 const struct charge *charge);

/* Returns an element of an array of struct pending_charge. */
static inline struct pending_charge *pending_charge_at(const GArray *pending_charges, size_t index)
{
    return &g_array_index(pending_charges, struct pending_charge, index);
}
