/* Moves the credits for one run's charge. */
#pragma once

#include "bank/books.h"
#include "store/claims.h"

/* What the entries say of themselves. */
struct reason {
    enum entry_kind kind;
    int64_t time;
    const char *note;
};

/*
 * Makes the charge of `run`, whose project is `billed`, come to `amount` less `refunded`. It draws on the
 * deposits in force at `start`, and gives back to those that paid.
 */
void charging_set(books_t *books, struct charge *charge, const struct run *run, int64_t start, int64_t amount,
                  int64_t refunded, struct reason reason);

/* What the journal says about a charge. */
struct charge_history {
    int64_t first_entry, net;
};

struct charge_history charging_history(books_t *books, const struct charge *charge);

/* True if a deposit that comes before one that paid has credits left. */
bool charging_has_better_funds(books_t *books, const struct charge *charge, int64_t start);
