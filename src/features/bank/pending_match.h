/* Decides which holds and provisional charges belong to a run that the scheduler has recorded. */
#pragma once

#include "features/bank/books.h"
#include "store/pending_charges.h"

/* The cluster of a request or a log that names none. */
#define UNNAMED_CLUSTER "default"

/* True if both name their user, and the names differ. */
bool users_differ(const struct run *a, const struct run *b);

/* True if they name the same cluster, or if one names none and their users do not differ. */
bool may_share_cluster(const struct run *a, const struct run *b);

/* When the attempt began that the run is, or is a part of. */
int64_t attempt_start(const struct run *run);

/* True if the run ended in a way after which its job may start again. */
bool may_run_again(const struct run *run);

#define NO_FIT INT64_MAX

/* How badly a claim with the run's job id fits it: the less the better. NO_FIT if it is for another run. */
int64_t pending_misfit(books_t *books, const struct pending_charge *pending, const struct run *run);

/* Finds the claim that fits a run that has not ended best. False if there is none. */
bool pending_of_running(books_t *books, int64_t id, const struct run *run, struct pending_charge *found);

/* An array of struct pending_charge: all that end with this run, whose charge so far is given. NULL if there
 * is none.
 */
GArray *pending_charges_of_ended(books_t *books, int64_t id, const struct run *run,
                                 const struct charge *charge);
