/* A payer's funds over time: when credits lapsed, and when the rest will be gone. */
#pragma once

#include "features/bank/books.h"

/*
 * An array of struct demand, by time: the credits that lapsed from `since` on. They lapse when their deposit
 * ends, or when a later refund or move gives them back to it. A late record changes both, which is why these
 * dates are worked out and not taken from the journal.
 */
GArray *outlook_lapses(books_t *books, const char *payer, int64_t since);

/* At the pace of the last 30 days, with credit limits and with the deposits that have yet to begin. */
struct run_out outlook_run_out(books_t *books, const char *payer);
