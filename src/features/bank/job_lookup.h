/* Finds what the bank and the store know of the run that --job, --cluster and --start name. */
#pragma once

#include "features/bank/bank.h"
#include "store/runs.h"

/* Reads the options that describe a job. */
bool take_job(const struct request *request, struct run *job, GError **error);

/* All that has the request's job id, on the clusters that the request can mean. */
struct known_job {
    struct run asked;        /* as the request describes it */
    GArray *records;         /* struct stored_run, of runs that have left the queue */
    GArray *pending_charges; /* struct pending_charge, oldest first */
};

/* Finding nothing is no failure. The caller clears the job either way. */
bool look_up_job(const struct request *request, struct known_job *job, GError **error);

/* Frees its arrays. */
void known_job_clear(struct known_job *job);

struct known_run {
    struct run asked;
    bool has_pending, has_record;
    struct pending_charge pending;
    struct stored_run record;
};

/*
 * Finds the run that a hold is for or, if `elapsed` is known, a charge. With no --start, that is the job's
 * latest. Finding none is no failure.
 */
bool look_up_run(const struct request *request, books_t *books, int64_t elapsed, struct known_run *known,
                 GError **error);

/* True if the store has the run's end. */
static inline bool is_on_record(const struct known_run *known)
{
    return known->has_record && run_has_ended(&known->record.run);
}
