/* Makes deposits, for `bank deposit` and for a request that is approved. */
#pragma once

#include "features/bank/books.h"

/* Enters a deposit with the times, amount, credit limit and series of `terms`. The key and note may be NULL.
 */
struct account *deposit_enter(books_t *books, const char *project, struct account terms, const char *key,
                              const char *note);

/*
 * Lets stored runs draw on a deposit that has just become valid for the span. If that lies in the past, it
 * may bring runs under its project, or pay for runs that others paid for, which takes --recharge.
 */
MUST_CHECK bool deposit_apply(const struct request *request, books_t *books, const struct account *deposit,
                              struct span valid, table_t *result, GError **error);
