/* Reads how a hook or a user names and describes a job, and finds what the bank and the store know of it. */
#pragma once

#include "features/bank/books.h"
#include "store/pending_charges.h"
#include "store/runs.h"

/* The insides of the three declarations that name a run. Operations differ in which of them they require. */
#define JOB_ID_PARAMETER "job", "ID", "the job: 12, 12_3 or 12+1"
#define JOB_CLUSTER_PARAMETER "cluster", "NAME", "its cluster (default: from the config)"
#define JOB_START_PARAMETER                                                                                  \
    "start", "TIME", "the start of one of its runs (default: the latest; refund and reassign do not guess)", \
        .type = PARAMETER_TIME

/* Those three, with --job required. */
extern const struct parameter job_name_parameters[];

/* Whose job it is, and its resources. */
extern const struct parameter job_description_parameters[];

/*
 * Makes a run as the request names and describes it. Its texts last as long as the request. Fails with
 * ERROR_USAGE if --mem, --gpus or --resources cannot be read, or if --job is not the id of one job or task.
 */
MUST_CHECK bool job_request_read(const struct request *request, struct run *job, GError **error);

/* What is known of one run of a job. */
struct known_run {
    struct run asked; /* the run as the request describes it */
    bool has_pending, has_record;
    struct pending_charge pending;
    struct stored_run record;
};

/*
 * Finds the run that a request for a hold is about, or for a charge if `elapsed` is known. With no --start,
 * that is the job's latest run. Finding none is no failure. Fails with ERROR_CONFLICT if several
 * clusters have such a job.
 */
MUST_CHECK bool look_up_run(const struct request *request, books_t *books, int64_t elapsed,
                            struct known_run *known, GError **error);

/* Returns true if the store has the run's end. */
static inline bool is_on_record(const struct known_run *known)
{
    return known->has_record && run_has_ended(&known->record.run);
}

/* What carries an attempt's charge, or a part of it: a stored run that has ended, or a pending charge. */
struct attempt_part {
    bool is_on_record;             /* it is a stored run */
    struct pending_charge pending; /* for a stored run, only its `run_id`, `run` and `charge` count */
    const char *project;           /* whose it is */
};

/* An array of struct attempt_part, by time. It has several only if the job was resized. */
typedef GArray attempt_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_t, g_array_unref)

/*
 * Returns the attempt that --start names, or else the only one that a decision of this kind would change. The
 * caller frees it. Fails with ERROR_REFUSED and a list if there are several, and ERROR_NOT_FOUND if there is
 * none.
 */
attempt_t *look_up_attempt(const struct request *request, books_t *books, enum entry_kind kind,
                           GError **error);

/* Returns the part that a stored run is. Its texts last until the transaction ends. */
struct attempt_part attempt_part_of_record(books_t *books, const struct stored_run *record);

/*
 * Returns the attempt that a stored run or a pending charge is the end of, which the caller frees. Returns
 * NULL if another part ends it, or if it goes on. So each attempt is found by just one of its parts.
 */
attempt_t *attempt_ended_by(books_t *books, const struct attempt_part *part);

/* Returns a charge that has the sums of the attempt's charges and refunds, and who pays. */
struct charge attempt_total(const attempt_t *attempt);

/* Returns an element of an array of struct attempt_part. */
static inline struct attempt_part *attempt_part_at(const attempt_t *attempt, size_t index)
{
    return &g_array_index(attempt, struct attempt_part, index);
}
