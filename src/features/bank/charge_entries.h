/*
 * Keeps the journal in step with one run's charge.
 *
 * The entries that a run should have follow from its price and from the decisions about it: a charge at its
 * end, and each refund and move at its own time. Whatever changes, the difference between those and the
 * entries that it has is appended. So the order in which records and decisions came leaves no mark on any
 * sum.
 */
#pragma once

#include "features/bank/books.h"
#include "store/decisions.h"
#include "store/pending_charges.h"

struct terms {
    const char *payer; /* of the run's present project, which is its `billed`; NULL if nobody pays */
    int64_t price;
    struct span span;
    const char *note; /* for the entries, other than those of a decision */
};

/* Makes the charge follow these terms and its decisions. */
void charging_set(books_t *books, struct charge *charge, const struct run *run, struct terms terms);

/* Reverses all of its entries, each at its own date. It keeps its decisions. */
void charging_cancel(books_t *books, struct charge *charge, const struct run *run, const char *note);

/* What the journal says about a charge. */
struct charge_history {
    int64_t first_entry, net;
};

/* Reads the charge's entries. */
struct charge_history charging_history(books_t *books, const struct charge *charge);
