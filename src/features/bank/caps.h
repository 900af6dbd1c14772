/*
 * Caps on spending: the limits of the kind MAX_CREDITS. A run counts wholly in the period in which it
 * started, first by its hold and then by its charge. So whatever passed a cap at its start stays within it.
 */
#pragma once

#include "base/period.h"
#include "features/bank/limits.h"

/* How a cap stands in the present period of the site's calendar. */
struct cap_standing {
    enum period_unit unit;
    int64_t until; /* when the next period begins */
    int64_t most, spent, held;
    int64_t left; /* never below zero */
};

/* Returns how the cap stands. It is read once while the books are open. */
struct cap_standing cap_standing(books_t *books, const struct limit *cap);

/*
 * Returns true if the cap has room for a job of that cost, besides what is `promised` to waiting jobs.
 * Otherwise it fails with ERROR_REFUSED and the figures.
 */
MUST_CHECK bool cap_allows(books_t *books, const struct limit *cap, const struct run *job, int64_t cost,
                           int64_t promised, GError **error);

/* Adds a note for each cap on the user's spending in the project, or with NULL in any, with what is left. */
void caps_add_notes(books_t *books, const char *user, const char *project, table_t *result);

/* Has the store keep the sums that the present caps need, and drop those that none can need any more. */
void caps_keep_sums(books_t *books);
