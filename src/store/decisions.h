/*
 * What people have decided about a run's charge: a provisional charge, refunds and moves. They are kept apart
 * from the journal, so that they outlast any correction of the run's record, and its being taken back.
 */
#pragma once

#include "store/ledger.h"

struct decision {
    enum entry_kind kind;        /* ENTRY_CHARGE for a provisional one, ENTRY_REFUND or ENTRY_REASSIGNMENT */
    int64_t time, amount;        /* a move has no amount, and no time if it came before any charge */
    const char *project, *payer; /* whom a move took the run from */
    const char *who, *note;
};

/* An array of struct decision, oldest first, that ends with the one whose id is `last`. Empty for 0. */
GArray *decisions_read(store_t *store, int64_t last);

/* These put one, or an array of them, after the one whose id is `last`. They return the new last id. */
int64_t decisions_add(store_t *store, int64_t last, const struct decision *decision);
int64_t decisions_save(store_t *store, int64_t last, const GArray *decisions);

/* False if nothing was ever decided. */
bool decisions_exist(store_t *store);

/* The oldest of that kind; NULL if there is none. */
const struct decision *decisions_find(const GArray *decisions, enum entry_kind kind);

/* The one at that place in such an array. */
static inline struct decision *decision_at(const GArray *decisions, size_t place)
{
    return &g_array_index(decisions, struct decision, place);
}
