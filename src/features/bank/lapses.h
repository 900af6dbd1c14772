/*
 * When a payer's credits lapsed. They do so when their deposit ends, or when a later refund or move gives
 * them back to it. A late record changes both, which is why these dates are worked out and not taken from the
 * journal. Closing a month fixes its lapses, and what changes them after that is a correction in the next.
 */
#pragma once

#include "features/bank/books.h"
#include "store/closings.h"

/* Returns an array of struct lapse, by time: all from `since` on. The caller frees it. */
GArray *lapses_since(books_t *books, const char *payer, int64_t since);

/* Returns those that will come after now and before `until`, if nothing more is spent. */
GArray *lapses_to_come(books_t *books, const char *payer, int64_t until);

/*
 * Returns how much less of the payer's credits would have lapsed before `until`, if nothing more is spent,
 * and its deposits among these (struct account) lasted until then. That instant must not be in the past.
 */
int64_t lapses_spared(books_t *books, const char *payer, const GPtrArray *deposits, int64_t until);

/* Does the same as lapses_since() from the start of a month that is open, where the months before it show
 * `shown` in all. */
GArray *lapses_of_open_months(books_t *books, const char *payer, int64_t since, int64_t shown);
