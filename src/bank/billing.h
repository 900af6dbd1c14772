/* Keeps a stored run's cost, hold and charge in step with its record. */
#pragma once

#include "bank/charging.h"

/* Whom the run is billed to: the one answer that reports, charges and limits share. NULL if nobody. */
const char *project_of(const struct run *run, const config_t *config, store_t *store);

/* At the rates in force at `start`. */
int64_t billing_price(const books_t *books, const struct run *run, int64_t start, int64_t milliseconds);

/* How long a hold must cover: the run's limit, or the site's stand-in for one. */
int64_t billing_time_to_hold(const books_t *books, const struct run *run);

/* A hold lapses this long after the run's limit. */
#define HOLD_GRACE (10 * MINUTE)

enum billing {
    BILL_NEW,
    BILL_CHANGED,
    BILL_AFRESH, /* deposits or the tree have changed, so the payer may have too */
};

/* Sets the run's `cost` and `billed`, for the caller to save. Returns how much more it is charged now. */
int64_t billing_update(books_t *books, int64_t id, struct run *run, enum billing kind);

/* For a reviser: corrects or gives back the charge of a run whose import is taken back. */
void billing_revise(int64_t id, const struct run *now, struct run *before, void *books);

/* Moves a charge to another project, and to whoever pays for that. Sets `billed`. */
void billing_reassign(books_t *books, struct charge *charge, struct run *run, int64_t start,
                      const char *project, const char *note);

/* Sets the run's `cost` from its charge, or from its price if it is not charged. */
void billing_set_cost(const books_t *books, struct run *run, const struct charge *charge);

struct recharge {
    int64_t runs;    /* ended ones whose cost or payer changed */
    int64_t charged; /* how much more, in all */
};

/* Bills afresh the runs that started in the window; with a project, only those within it. */
struct recharge billing_recharge(books_t *books, struct span window, const char *project);

/* After credits have come back to an expired deposit, lets it pay for the runs of its time that are owed. */
void billing_cover_debts(books_t *books);
