/* What each run was charged. Texts last until the transaction ends. */
#pragma once

#include "model/run.h"
#include "store/store.h"

struct charge {
    const char *payer; /* whose funds; NULL if it is not charged */
    int64_t amount, refunded;
    int64_t last_entry;     /* in the journal; 0 if none */
    int64_t started, ended; /* the first chooses the deposits, and the second dates the charge */
    int64_t last_decision;  /* 0 if none */
    bool is_refused;        /* our own hook stopped this attempt, so it costs nothing */
};

/* Of a stored run. All is zero if the bank has nothing on it. */
struct charge charges_get(store_t *store, int64_t run);

/* One that says nothing is removed. */
void charges_save(store_t *store, int64_t run, const struct charge *charge);

/* Of those that have a payer. */
int64_t charges_count(store_t *store);
