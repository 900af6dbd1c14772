/* Keeps a stored run's cost, hold and charge in step with its record. */
#pragma once

#include "features/bank/charge_entries.h"
#include "features/projects/project_of.h"

/* The project that the run's own record names, as opposed to a default or a move. NULL if none. */
const char *billing_named_project(const books_t *books, const struct run *run);

/* At the rates in force at `start`. */
int64_t billing_price(const books_t *books, const struct run *run, int64_t start, int64_t milliseconds);

/* How long a hold must cover: the run's limit, or the site's stand-in for one. */
int64_t billing_time_to_hold(const books_t *books, const struct run *run);

/* A hold lapses this long after the run's limit. */
#define HOLD_GRACE (10 * MINUTE)

/* The note on a charge that was made before its run's record came. */
#define PROVISIONAL "provisional"

enum billing {
    BILL_NEW,
    BILL_CHANGED,
    BILL_REPRICED, /* rates may have changed */
    BILL_AFRESH,   /* deposits or the tree have changed, so the payer may have too */
};

/* Sets the run's `cost` and `billed`, for the caller to save. */
void billing_update(books_t *books, int64_t id, struct run *run, enum billing kind);

/* For a reviser: corrects or gives back the charge of a run whose import is taken back. */
void billing_revise(int64_t id, const struct run *now, struct run *before, void *data);

/* Bills a stored run that has ended by other decisions, and to that project. Returns its charge. */
struct charge billing_decide(books_t *books, int64_t id, int64_t last_decision, const char *project);

/* Sets the run's `cost` from its charge, or from its price if it is not charged. */
void billing_set_cost(const books_t *books, struct run *run, const struct charge *charge);

struct recharge {
    int64_t runs;    /* ended ones whose cost or payer changed */
    int64_t charged; /* how much more, in all */
    int64_t moved;   /* how many of them another project now pays for */
};

/*
 * Prices again the runs that started in the window. With a project it takes only those within it, and finds
 * their payers afresh. Otherwise what has been charged stays with its payer.
 */
struct recharge billing_recharge(books_t *books, struct span window, const char *project);
