/* What each stored run was charged. */
#pragma once

#include "db/database.h"
#include "model/run.h"

struct charge {
    const char *payer; /* whose funds pay; NULL if it is not charged. It lasts until the transaction ends. */
    int64_t amount, refunded;
    int64_t last_entry;    /* in the journal; 0 if there is none */
    int64_t started;       /* chooses the deposits that pay */
    int64_t ended;         /* dates the charge */
    int64_t last_decision; /* 0 if there is none */
    bool is_refused;       /* our own hook stopped this attempt, so it costs nothing */
};

/* Returns the charge of the run that has this id in the store. It is all zeros if the bank has none. */
struct charge charges_get(store_t *store, int64_t run);

/* Adds or replaces the run's charge. One with no payer, decision or refusal is removed. */
void charges_save(store_t *store, int64_t run, const struct charge *charge);

/* Returns how many charges have a payer. */
int64_t charges_count(store_t *store);

/* Hears of an amount in a project. One project may be heard of several times. */
typedef void (*amount_visit_fn)(const char *project, int64_t amount, void *data);
