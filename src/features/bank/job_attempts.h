/* Finds the attempt of a job that a refund or a move is for. */
#pragma once

#include "features/bank/job_lookup.h"

/* What carries a charge: a run that has ended, or a claim. */
struct piece {
    bool is_on_record;
    struct pending_charge pending; /* for a stored run, only its `run_id`, `run` and `charge` count */
    const char *project;           /* whose it is */
};

/* An array of struct piece, by time. It has several only if the job was resized. */
typedef GArray attempt_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_t, g_array_unref)

/*
 * The one that --start names, or else the only one that a decision of this kind would change. If there are
 * several, it refuses and lists them.
 */
attempt_t *look_up_attempt(const struct request *request, books_t *books, enum entry_kind kind,
                           GError **error);

/* The sums of its charges, and who pays. */
struct charge attempt_total(const attempt_t *attempt);

/* The one at that place. */
static inline struct piece *piece_at(const GArray *pieces, size_t place)
{
    return &g_array_index(pieces, struct piece, place);
}
