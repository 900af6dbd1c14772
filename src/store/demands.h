/*
 * What has been asked of each payer's deposits, and when. The caller frees each array that is returned.
 *
 * The starts and ends of a payer's deposits cut time into periods. All runs that start in one period draw on
 * the same deposits, so their sum is all that is needed to say which deposit pays.
 */
#pragma once

#include "db/database.h"

struct demand {
    int64_t time, amount;
    int64_t deposit; /* the account that a withdrawal was taken from */
};

/* Returns an array of struct demand, by time: each period's charges less refunds, dated at its beginning. */
GArray *demands_read(store_t *store, const char *payer);

/* Adds to the sum of the period that begins at `since`. */
void demands_add(store_t *store, const char *payer, int64_t since, int64_t amount);

/* Returns how many periods have a sum that is not that of their charges. */
int64_t demands_check(store_t *store);

/* Sums all periods afresh. */
void demands_rebuild(store_t *store);

/* Returns an array of struct demand, by time: what was withdrawn or transferred out. */
GArray *withdrawals_read(store_t *store, const char *payer);

/* Notes one more withdrawal or transfer. */
void withdrawals_add(store_t *store, const char *payer, struct demand withdrawal);

/* What a refund or a move at `time` added to the charges of runs that began at `started`. */
struct adjustment {
    int64_t time, started, amount;
};

/* Returns an array of struct adjustment: those from `since` on, by time. */
GArray *adjustments_read(store_t *store, const char *payer, int64_t since);

/* Notes one more adjustment. Its amount must be in the period's sum as well. */
void adjustments_add(store_t *store, const char *payer, struct adjustment adjustment);
