/* Works out when a payer's credits lapsed, for its statement. */
#pragma once

#include "features/bank/books.h"

/*
 * Returns an array of struct demand, by time: the credits that lapsed from `since` on. The caller frees it.
 *
 * Credits lapse when their deposit ends, or when a later refund or move gives them back to it. A late record
 * changes both, which is why these dates are worked out and not taken from the journal.
 */
GArray *lapses_since(books_t *books, const char *payer, int64_t since);
