/* Finds the attempt of a job that a refund or a move is for. A job has several if it was requeued. */
#pragma once

#include "features/bank/books.h"
#include "store/pending_charges.h"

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

/* Returns a charge that has the sums of the attempt's charges and refunds, and who pays. */
struct charge attempt_total(const attempt_t *attempt);

/* Returns an element of an array of struct attempt_part. */
static inline struct attempt_part *attempt_part_at(const attempt_t *attempt, size_t index)
{
    return &g_array_index(attempt, struct attempt_part, index);
}
