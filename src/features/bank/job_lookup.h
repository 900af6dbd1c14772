/* Finds what the bank and the store know of the run that --job, --cluster and --start name. */
#pragma once

#include "features/bank/books.h"
#include "store/pending_charges.h"
#include "store/runs.h"

/* All that has a request's job id, on the clusters that the request can mean. */
typedef struct {
    struct run asked;        /* the job as the request describes it */
    GArray *records;         /* struct stored_run, of runs that have left the queue */
    GArray *pending_charges; /* struct pending_charge, oldest first */
} known_job_t;

/*
 * Fills in the job's arrays for its `asked`, which the caller has set. Finding nothing is no failure. Fails
 * with ERROR_CONFLICT if several clusters have such a job. Either way, the caller frees them with
 * known_job_clear().
 */
MUST_CHECK bool look_up_job(const struct request *request, known_job_t *job, GError **error);
void known_job_clear(known_job_t *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(known_job_t, known_job_clear)

/* What is known of one run of a job. */
struct known_run {
    struct run asked; /* the run as the request describes it */
    bool has_pending, has_record;
    struct pending_charge pending;
    struct stored_run record;
};

/*
 * Finds the run that a request for a hold is about, or for a charge if `elapsed` is known. With no --start,
 * that is the job's latest run. Finding none is no failure.
 */
MUST_CHECK bool look_up_run(const struct request *request, books_t *books, int64_t elapsed,
                            struct known_run *known, GError **error);

/* Returns true if the store has the run's end. */
static inline bool is_on_record(const struct known_run *known)
{
    return known->has_record && run_has_ended(&known->record.run);
}
