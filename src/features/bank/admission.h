/*
 * Decides whether a job may be submitted or start, by its project, the limits and the funds, and holds its
 * price when it starts. These are the operations admit, bank-quote and bank-hold.
 */
#pragma once

#include "features/bank/books.h"
#include "features/bank/price.h"

/* What the bank has found out about a job. */
struct admission {
    const char *payer;   /* NULL if its funds are not limited */
    struct price price;  /* of one task for its full time */
    int64_t available;   /* what the payer has available */
    bool lacks_projects; /* its project would be refused, but the store has no projects to judge by */
    bool waits_its_turn; /* it is refused by a limit on what runs at once, until other jobs end */
};

/*
 * Sets the job's `billed` and fills in the admission, whatever the answer is. Fails with ERROR_REFUSED and
 * sentences for the user if the answer is no. The funds must cover `tasks` such jobs. `unpromised` may be
 * NULL, or map payers to the int64_t amounts that other jobs have left available. A payer that it lacks is
 * added.
 */
bool admission_check(books_t *books, struct run *job, int64_t tasks, GHashTable *unpromised,
                     struct admission *admission, GError **error);

/* Returns the most that so many tasks may be charged, which is nothing if nobody pays. */
int64_t admission_cost(const struct admission *admission, int64_t tasks);

/* Returns true if the site only wants to be told what would be refused. */
bool admission_only_warns(const config_t *config);
