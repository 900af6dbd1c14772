/*
 * What each user's runs in each project were charged, less refunds, by the day on which they started. Caps
 * are held against these sums, so that a hook's answer does not wait for a month of runs to be read.
 *
 * A site with no caps pays nothing for them: they are kept only from the first day that a cap has needed.
 * Days count from 1970 on the calendar of a zone, which is named as in the config, or NULL for the local one.
 */
#pragma once

#include "store/charges.h"

/* Notes that the user's runs in the project that began at `started` are charged so much more. */
void user_spending_add(store_t *store, const char *user, const char *project, int64_t started,
                       int64_t amount);

/* Has the sums kept from that day on, in that zone. If they were not, it reads all the runs since then. */
void user_spending_keep(store_t *store, const char *zone, int64_t day);

/* Drops the sums of the days before this one. */
void user_spending_purge(store_t *store, int64_t day);

/* Whose spending is asked for, and when. */
struct spending_query {
    const char *user;    /* if it is given, the user's spending in every project is visited */
    const char *project; /* otherwise that of at least this project and those below it */
    const char *zone;
    struct span days; /* its ends are days, not instants */
};

/* Visits what was spent. Where the sums are not kept, it gets the same answer slowly from the runs. */
void user_spending_read(store_t *store, const struct spending_query *query, amount_visit_fn visit,
                        void *data);

/* Returns how many of the kept sums differ from what the charges add up to. */
int64_t user_spending_check(store_t *store);

/* Makes the kept sums again from the charges. */
void user_spending_rebuild(store_t *store);
