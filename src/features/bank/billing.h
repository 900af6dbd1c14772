/*
 * Keeps a stored run's cost, hold and charge in step with its record. Imports and syncs call this for each
 * run. It decides who pays and how much, and leaves the journal to charge_entries.h.
 */
#pragma once

#include "features/bank/charge_entries.h"

/* A hold lapses this many seconds after the run's limit. */
#define HOLD_GRACE (10 * MINUTE)

/* Returns the milliseconds that a hold must cover: the run's limit, or the site's stand-in for one. */
int64_t billing_time_to_hold(const books_t *books, const struct run *run);

/* Gives the most that the job may cost for so long, as features/bank/quote.h works it out. */
void billing_quote(books_t *books, const struct run *job, int64_t start, int64_t milliseconds,
                   struct price *price);

/*
 * Gives a new version of a stored run the PRICED_FIELDS that it must have. A run from store format 10 was
 * charged without its named resources, and learning them or its true size must not change that charge
 * unasked.
 */
void billing_keep_untyped(struct run *run, const struct run *stored);

/* Returns true if the run keeps such a charge, and would cost something else with what is known by now. */
bool billing_awaits_recharge(const books_t *books, const struct run *run);

/* Why a run is being billed. */
enum billing {
    BILL_NEW,      /* the store did not have it */
    BILL_CHANGED,  /* its record or the decisions about it have changed */
    BILL_REPRICED, /* rates may have changed */
    BILL_AFRESH,   /* deposits or the tree have changed, so the payer may have too */
};

/*
 * Charges a run that has ended, or keeps a hold for one that is running. Sets the run's `cost` and `billed`,
 * which the caller saves. Returns true if the run has gained an entry or a decision.
 */
bool billing_update(books_t *books, int64_t id, struct run *run, enum billing reason);

/* Call this before a stored run gets another record. If that names another user, its charge counts as theirs.
 */
void billing_follow_user(books_t *books, int64_t id, const struct run *stored, const char *user);

/*
 * Corrects or gives back the charge of a run whose import is taken back. `before` is the record that takes
 * its place, or NULL. This is the function of a struct reviser whose data is the books.
 */
void billing_revise(int64_t id, const struct run *now, struct run *before, void *data);

/* Bills a stored run that has ended again, with other decisions and to that project. Returns its charge. */
struct charge billing_decide(books_t *books, int64_t id, int64_t last_decision, const char *project);

/* Sets the run's `cost` from its charge, or from its price if it is not charged. */
void billing_set_cost(const books_t *books, struct run *run, const struct charge *charge);
