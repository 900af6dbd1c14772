/* May a job be submitted, or start? */
#pragma once

#include "features/bank/billing.h"

struct admission {
    const char *payer; /* NULL if its funds are not limited */
    int64_t price;     /* of its full time */
    int64_t available;
};

/*
 * Sets the job's `billed` and fills in the admission, and fails with ERROR_REFUSED and a sentence for the
 * user if the answer is no. The funds must cover it `times` over, beyond what is `promised` by payer.
 */
bool admission_check(books_t *books, struct run *job, int64_t times, GHashTable *promised,
                     struct admission *admission, GError **error);

/* True if the job's user may use its project, which is its `billed`. */
bool admission_is_member(books_t *books, const struct run *job);

/* True if the site only wants to be told what would be refused. */
bool admission_only_warns(const config_t *config);
