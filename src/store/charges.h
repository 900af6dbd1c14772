/* What each run was charged. Texts last until the transaction ends. */
#pragma once

#include "core/run.h"
#include "store/store.h"

struct charge {
    const char *payer; /* whose funds; NULL if it is not charged */
    int64_t amount, refunded;
    int64_t last_entry; /* in the journal; 0 if none */
};

/* Of a stored run. */
struct charge charges_get(store_t *store, int64_t run);

/* One with no payer is removed. */
void charges_save(store_t *store, int64_t run, const struct charge *charge);

int64_t charges_count(store_t *store);

/* For src/store/ alone: reads a charge from four columns of a row, beginning at `first`. */
struct sql;
struct charge charge_in_row(store_t *store, struct sql *row, int first);
