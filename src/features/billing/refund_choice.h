/*
 * Which attempts a refund in bulk is for. It has the filters of `jobs`, but holds them against how each
 * attempt ended: the window takes those that ended in it, and a resized job goes by its last record.
 */
#pragma once

#include "features/bank/job_lookup.h"

/* --jobs and --node, which it takes beside selection_parameters. */
extern const struct parameter refund_filter_parameters[];

/* Returns the name of a filter that the request has, other than --cluster, or NULL if it has none. */
const char *refund_filter_given(const params_t *params);

/* The charged attempts that pass a request's filters, in order of job, with the provisional ones last. */
typedef struct refund_choice refund_choice_t;

/*
 * Finds the attempts, and adds a note on any of which too little is known. Returns NULL with ERROR_USAGE if a
 * filter is wrong or empty, and with ERROR_CONFLICT if ids or nodes are found on several clusters that the
 * request does not name. The caller frees the result.
 */
refund_choice_t *refund_choice_new(const struct request *request, books_t *books, table_t *result,
                                   GError **error);
void refund_choice_free(refund_choice_t *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(refund_choice_t, refund_choice_free)

/* Hears of an attempt, and of the part that ends it. Both are lent for the call, which may refund them. */
typedef void (*attempt_visit_fn)(const attempt_t *attempt, const struct attempt_part *end, void *data);

/* Visits each of the attempts once. They are read afresh, since a great many would not fit in memory. */
void refund_choice_visit(const refund_choice_t *choice, attempt_visit_fn visit, void *data);
